"""A source that was only moved keeps its date."""

from sitemapbot.lastmod.git_dates import GitDates
from tests.stories.test_own_dates import commit, git


def test_renames_are_followed_but_not_past_an_edit(tmp_path):
    git(tmp_path, "init")
    commit(tmp_path, "2020-01-01", "docs/a.md", "docs/b.md", "docs/c.md")
    git(tmp_path, "mv", "docs/a.md", "docs/a.mdx")
    git(tmp_path, "mv", "docs/b.md", "docs/b.mdx")
    commit(tmp_path, "2021-01-01", "docs/b.mdx")
    git(tmp_path, "mv", "docs/c.md", "docs/old.md")
    commit(tmp_path, "2022-01-01")
    commit(tmp_path, "2023-01-01", "docs/c.md")
    git(tmp_path, "mv", "docs", "content")
    commit(tmp_path, "2024-01-01")
    dates, problems = GitDates(tmp_path / "content").date_pages(list(enumerate(["/a", "/b", "/c", "/old"])), "/")
    assert [dates[number][:4] for number in range(4)] == ["2020", "2021", "2023", "2020"]
    assert not problems
