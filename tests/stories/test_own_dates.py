"""Dates that the user points to: git, a table, a sitemap, a selector."""

import os
import subprocess

import pytest

from sitemapbot.errors import OptionsError
from tests.support.evidence import dated_sitemap
from tests.support.pages import page

DECLARED = '<meta property="article:modified_time" content="2023-01-01T10:00:00Z">'


def git(folder, *arguments, day="2020-01-01"):
    env = os.environ | dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"{day}T12:00:00Z")
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = "-c", "user.name=A", "-c", "user.email=a@example.com"
    subprocess.run(["git", "-C", folder, *identity, *arguments], env=env, check=True, capture_output=True)


def commit(folder, day, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(day + name)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "/Edit", day=day)


@pytest.fixture
def repository(tmp_path, offline):
    (folder := tmp_path / "the repository").mkdir()
    git(folder, "init", "-b", "main")
    names = "index.md", "a.md", "b/index.mdx", "c/_index.md", "café menu.rst", "twice.md", "twice/index.md", "v1.2.md"
    commit(folder, "2020-01-01", "none.md", *(f"docs/{name}" for name in names))
    commit(folder, "2021-02-03", "docs/a.md")
    links = "/a.html", "/b/", "/c", "/café menu/", "/twice", "/none", "/v1.2/"
    offline.routes = {"/": page(*links), "/*": page(), "/a.html": page(head=DECLARED)}
    return folder


def test_git_dates_a_page_by_its_one_source(offline, repository, today):
    offline.crawl()
    assert not offline.crawl(git=repository / "docs").warnings
    first = dict.fromkeys(["/", "/b/", "/c", "/caf%C3%A9%20menu/", "/v1.2/"], "2020-01-01")
    assert {address: date for address, date in offline.dates.items() if date} == first | {"/a.html": "2021-02-03"}
    git(repository, "switch", "-c", "side")
    commit(repository, "2022-03-04", "docs/b/index.mdx")
    git(repository, "switch", "main")
    git(repository, "merge", "--no-ff", "side", "-m", "Merge", day="2022-09-09")
    offline.routes |= {"/b/": page(text="Committed."), "/c": page(text="Not from its source.")}
    for _ in range(2):
        offline.crawl(git=repository / "docs")
        assert (offline.dates["/b/"], offline.dates["/c"], offline.dates["/"]) == ("2022-03-04", today, "2020-01-01")


@pytest.mark.parametrize(("depth", "known"), [(1, set()), (2, {"2021-02-03"})])
def test_a_shallow_clone_gives_only_the_dates_that_it_knows(offline, repository, tmp_path, depth, known):
    git(tmp_path, "clone", f"--depth={depth}", repository.as_uri(), "shallow")
    offline.routes["/a.html"] = page()
    assert "git fetch --unshallow" in offline.crawl(git=tmp_path / "shallow/docs").warnings[0]
    assert set(offline.dates.values()) == {None, *known}


def test_a_folder_that_is_not_the_sources_is_named(offline, repository, tmp_path):
    with pytest.raises(OptionsError, match=r"Cannot read the history of .*missing"):
        offline.crawl(git=tmp_path / "missing")
    (repository / "built").mkdir()
    assert "git dates none" in offline.crawl(git=repository / "built").warnings[0]


@pytest.mark.parametrize("form", ["table", "sitemap"])
def test_named_dates_rank_first_until_an_edit(site, crawl, tmp_path, today, form):
    def name(dates):
        rows = "".join(f"{address},{date}\n" for address, date in dates.items())
        sitemap = dated_sitemap({site.origin + address: date for address, date in dates.items()}).body
        (tmp_path / "dates").write_text(f"url,lastmod\n{rows}" if form == "table" else sitemap)
        crawl(from_sitemap=tmp_path / "dates")

    site.routes = {"/": page("/a"), "/a": page(head=DECLARED), "/orphan": page()}
    name({"/a": "2020-01-02", "/orphan": "2021-03-04", "/": "2999-01-01"})
    assert crawl.dates == {"/": None, "/a": "2020-01-02", "/orphan": "2021-03-04"}
    site.routes["/a"] = page(head=DECLARED, text="Edited.")
    name({"/a": "2020-01-02", "/orphan": "2019-05-06"})
    assert crawl.dates == {"/": None, "/a": today, "/orphan": "2019-05-06"}


def test_a_selector_ranks_first_and_is_taken_at_its_word(offline):
    shown = {
        "/text": "<p class=when>Checked on 3 March 2021</p>",
        "/time": '<p class=when><time datetime="2021-03-03T10:00:00Z">last spring</time></p>',
        "/meta": '<meta class=when content="2021-03-03">',
    }
    offline.routes = {address: page(head=DECLARED, outside=html) for address, html in shown.items()}
    offline.routes["/"] = page(*shown, outside="<p class=when>03/04/2021</p>")
    offline.crawl(lastmod_selector=".when")
    assert offline.dates == {"/": None} | dict.fromkeys(shown, "2021-03-03")
