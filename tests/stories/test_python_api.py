import logging

import pytest

from sitemapbot.api import Options, OptionsError, Problem, crawl
from tests.support.pages import NOINDEX, Reply, page
from tests.support.sitemaps import read_sitemap


@pytest.fixture
def places(site, tmp_path):
    return {"url": site.origin, "output": str(tmp_path / "sitemap.xml"), "state": str(tmp_path / "state")}


def test_it_can_be_called_again_and_tells_each_ending(site, places, tmp_path, caplog, request):
    caplog.set_level(logging.INFO)
    site.routes = {"/": page("/a", "/hidden"), "/a": page(), "/hidden": page(head=NOINDEX)}
    home = site.routes["/"]
    site.routes["/"] = lambda asked: home if asked.headers["Authorization"] else Reply(401)
    options, steps = Options(**places, auth="me:hunter2", content="#none", from_sitemap=True), []
    first = crawl(options, settings={"USER_AGENT": "mine"}, progress=steps.append)
    assert [(v.url.removeprefix(site.origin), v.reason) for v in first.verdicts()] == [
        ("/", None),
        ("/a", None),
        ("/hidden", "noindex"),
    ]
    assert (steps[-1].visited, steps[-1].listable, steps[-1].queued) == (3, 2, 0)
    assert (first.outcome, first.summary.listed, first.summary.left_out) == ("published", 2, {"noindex": 1})
    assert {asked.headers["User-Agent"] for asked in site.requests} == {"mine"}
    assert {r.headers["Authorization"] for r in site.requests if r.path == "/a"} == {"Basic bWU6aHVudGVyMg=="}
    assert "Listed 2 pages" in caplog.text
    assert [(problem.code, problem.level, problem.option) for problem in first.problems] == [
        ("selector_missed", "warning", "content"),
        ("unreadable_sitemap", "warning", "from_sitemap"),
    ]
    assert (first.error, first.summary.warnings) == (None, [first.problems[0].message])

    site.routes["/"] = Reply(404)
    request.getfixturevalue("forked_children")
    second = crawl(places | {"state": tmp_path / "state"})
    assert (second.outcome, second.exit_code, second.summary) == ("failed", 1, None)
    assert "HTTP 404" in second.error
    assert second.problems == [Problem("start_page", "error", second.error, url=f"{site.origin}/")]
    assert len(read_sitemap(tmp_path / "sitemap.xml")) == 2


@pytest.mark.parametrize(
    ("options", "settings", "says"),
    [
        ({"max_page": 3}, {}, "Did you mean max_pages"),
        ({"output": "-"}, {}, "Name a file"),
        ({}, {"X": lambda: 0}, "setting"),
        ({}, {"DOWNLOAD_DELAY": -1}, "DOWNLOAD_DELAY"),
        ({}, {"RETRY_HTTP_CODES": "often"}, "often"),
    ],
)
@pytest.mark.usefixtures("forked_children")
def test_bad_options_raise_before_any_request(site, places, options, settings, says):
    with pytest.raises(OptionsError, match=says):
        crawl(places | options, settings=settings)
    assert not site.requests
