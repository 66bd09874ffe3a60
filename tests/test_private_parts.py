"""One test for each row of "Private parts of dependencies" in docs/architecture.md."""

import ast
import gzip
import json
import re

import pytest
from protego import Protego
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.statscollectors import MemoryStatsCollector
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from sitemapbot.page.markup import select
from sitemapbot.scrapy_internals import ExactRequest, LeanStatsCollector, set_url
from sitemapbot.urls.robots_txt import Robots
from tests.support.crawls import ROOT, finish, start
from tests.support.pages import Reply, in_turn, page

WATCHER = {"__main__.Watcher": 0}


def probe(name, *arguments, **settings):
    """What that function of `support/probes.py` saw."""
    finished = finish(start("tests.support.probes", name, json.dumps(settings), *arguments, cwd=ROOT, env={}))
    assert finished.code == 0, finished.log
    return json.loads(finished.stdout)


def test_the_engines_slot(site):
    site.routes = {"/": page()}
    assert probe("slot", site.origin) == {
        "at first": {"closing": False, "requests": False},
        "queued": {"closing": False, "requests": True},
        "in a callback": {"closing": False, "requests": True},
        "waited for": {"closing": True, "requests": True},
        "closed": {"closing": True, "requests": False},
    }


def test_the_downloaders_active_fetch_and_close(site):
    site.routes = {"/": in_turn(Reply(500), page())}
    assert probe("downloader", site.origin, DOWNLOADER_MIDDLEWARES=WATCHER) == {
        "downloading in a middleware": [True, True],
        "status": 200,
        "downloading afterwards": False,
        "timers left": 0,
    }


def test_the_error_of_a_page_that_unpacks_too_large(site):
    packed = Reply(body=gzip.compress(bytes(5000)), headers={"Content-Encoding": "gzip"})
    site.routes = {"/packed": packed, "/plain": Reply(body=bytes(5000))}
    assert probe("too_large", f"{site.origin}/packed", f"{site.origin}/plain") == {"by unpacking": [True, False]}


def test_the_stats_collectors_getattribute_only_warns():
    def use(kind):
        stats = kind(Crawler(Spider))
        stats.open_spider()
        stats.set_value("set", 1)
        for method in (stats.inc_value, stats.max_value, stats.min_value):
            method(method.__name__, 2)
            method(method.__name__, 3)
        return stats.get_value("set"), stats.get_stats()

    expected = (1, {"set": 1, "inc_value": 5, "max_value": 3, "min_value": 2})
    assert use(LeanStatsCollector) == use(MemoryStatsCollector) == expected
    with pytest.warns(Warning, match="spider"):  # once Scrapy stops this, our subclass can go
        MemoryStatsCollector(Crawler(Spider)).get_stats(spider=Spider("any"))


def test_the_name_of_the_engines_logger(site):
    site.routes = {"/": page()}
    seen = probe("engine_log", site.origin, LOG_FORMATTER="sitemapbot.scrapy_internals.LeanLogFormatter")
    assert seen == {"INFO": [], "DEBUG": ["scrapy.core.engine"]}


def test_the_scrapers_start_itemproc_async():
    assert probe("item", ITEM_PIPELINES=WATCHER) == {"scraped on return": [{"name": "mine", "piped": True}]}


def test_the_scrapers_enqueue_scrape():
    scraped = [{"url": "http://site.invalid/", "piped": True}]
    assert probe("scraping", ITEM_PIPELINES=WATCHER) == {"scraped on return": scraped}


def test_the_browser_handlers_launch_and_config(site, tmp_path):
    program = tmp_path / "browser"
    program.write_text('#!/bin/sh\necho once >> "$0.ran"\nexit 1\n')
    program.chmod(0o755)
    assert probe("browser", site.origin, program) == {
        "ran before a page": False,
        "runs": 1,
        "error names the launch": True,
        "tries of a page that closes": 1,
    }


def test_one_css_selector_serves_many_documents():
    first, second = (LexborHTMLParser(f"<main><p>{a}</p><p class=x>{b}</p></main><p>out") for a, b in ("ab", "cd"))
    found = select(first.css_first("main"), "p")
    with pytest.raises(SelectolaxError):
        select(first.root, "p[")
    assert [node.text() for node in select(second.css_first("main"), "main, .x")] == ["cd", "d"]
    assert [node.text() for node in found] == ["a", "b"]


def test_a_requests_url_can_be_set_in_place():
    request = ExactRequest("http://a.test/")
    set_url(request, "http://a.test/?k=a|b")
    assert request.url == request.replace().url == "http://a.test/?k=a|b"


def defined_in(nodes):
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    return {getattr(node, key, None) for node in stored + functions for key in ("attr", "id", "name")}


def names_of_others(nodes, ours):
    """What a module imports from outside, and the attributes that it uses but that are not our own."""
    own = defined_in(nodes)
    for node in nodes:
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            if node.attr not in (ours if owner in ("self", "cls", "super()") else own if owner.isidentifier() else ()):
                yield node.attr
        elif isinstance(node, ast.Import | ast.ImportFrom) and "sitemapbot" not in ast.unparse(node):
            yield from re.findall(r"\w+", ast.unparse(node))


def test_no_other_private_name_is_used():
    package = ROOT / "sitemapbot"
    modules = {path: list(ast.walk(ast.parse(path.read_bytes()))) for path in package.rglob("*.py")}
    everything = [node for nodes in modules.values() for node in nodes]
    read = {node.attr for node in everything if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)}
    ours = defined_in(everything) & read  # what we only set, or only read, belongs to a base class
    documented = {"_asdict", "_fields", "_make", "_replace", "_exit", "_Element"}  # of namedtuple, os and lxml
    used = {
        (name, path.relative_to(package).as_posix())
        for path, nodes in modules.items()
        for name in names_of_others(nodes, ours)
        if re.match("_[a-zA-Z]", name) and name not in documented
    }
    manual = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").partition("## Private parts")[2]
    rows = [row for row in manual.splitlines() if row.startswith("|")]
    assert {"_slot", "_launch"} <= {name for name, _ in used}, "the scan misses known uses"
    assert [use for use in used if not any(all(f"`{part}`" in row for part in use) for row in rows)] == []


@pytest.mark.parametrize("word", ["Disallow:", "disallow", "Diasllow:", "Disallaw :", "Dissalow:", "Forbid:", "Allow:"])
def test_protegos_reader_of_lines(word):
    text = f"User agent: *\nCrawl delay: 2\n{word} /a"
    ours, theirs = Robots(text), Protego.parse(text)
    assert (not ours.forbids("/a"), ours.crawl_delay) == (theirs.can_fetch("/a", "bot"), theirs.crawl_delay("bot"))
