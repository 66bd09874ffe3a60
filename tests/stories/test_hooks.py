"""A Scrapy developer changes what is listed, with code of their own."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from sitemapbot.cli.main import main
from tests.support.host_project import HostProject
from tests.support.manual import example
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, robots, with_etag
from tests.support.sitemaps import read_sitemap

OURS = "sitemapbot.pipelines.SitemapPipeline"
HOOKS = """
    import asyncio
    import signal
    from dataclasses import asdict, replace
    from datetime import UTC, datetime

    from scrapy import Request
    from scrapy.exceptions import DropItem, IgnoreRequest


    class Rules:
        def process_item(self, item):
            if item.loc.endswith("/draft"):
                raise DropItem("not ready")
            if "/strict/" in item.loc and item.status != 200:
                raise DropItem("no page")
            if item.loc.endswith("/dated") and item.status == 200:
                item.lastmod = datetime(2020, 1, 2, 3, tzinfo=UTC)
            return asdict(item) if item.loc.endswith("/dated") else replace(item, loc=item.loc.removesuffix(".html"))


    class ByBody:
        async def process_spider_output(self, response, result):
            async for output in result:
                if isinstance(output, Request):
                    print("request", output.url)
                    if "/unwanted/" in output.url or b"and its links" in response.body:
                        continue
                elif b"sold out" in response.body:
                    continue
                yield output


    class NoAdmin:
        def process_request(self, request):
            if request.url.endswith("/admin"):
                raise IgnoreRequest("staff only")


    class Breaks:
        def process_item(self, item):
            return item["price"] if item.loc.endswith("/a") else item

        def process_request(self, request):
            if request.url.endswith("/a"):
                open("rules.txt")

        async def process_spider_output(self, response, result):
            async for output in result:
                yield 1 / 0 if response.url.endswith("/a") else output


    class NoDate:
        def process_item(self, item):
            return replace(item, lastmod="yesterday")


    class LosesTrack:
        def process_item(self, item):
            return asdict(item) | {"loc": item.loc.replace("/a", "/b")}


    class Interrupts:
        async def process_item(self, item):
            if item.loc.endswith("/p/9"):
                signal.raise_signal(signal.SIGINT)
                await asyncio.sleep(1)
            return item
"""
SPIDERS = """
    from sitemapbot.items import PageItem
    from sitemapbot.spiders.sitemap import SitemapSpider


    class Ruled(SitemapSpider):
        name = "ruled"
        custom_settings = {"FEEDS": {"%(feed)s": {"format": "json", "overwrite": True}}}

        def __init__(self, feed, hidden, **arguments):
            super().__init__(**arguments)
            self.feed, self.hidden = feed, hidden

        @classmethod
        def from_crawler(cls, crawler, *arguments, **keywords):
            spider = super().from_crawler(crawler, *arguments, **keywords)
            spider.exclude = ["/cart"]
            return spider

        async def parse(self, response):
            async for output in super().parse(response):
                if isinstance(output, PageItem) and self.hidden in output.loc:
                    continue
                if isinstance(output, PageItem) and output.loc.endswith("/stamped"):
                    output.lastmod = response.css("i::text").get()
                yield output


    class Client(SitemapSpider):
        name = "client"
        exclude = ["/cart"]
        max_depth = 0
        section = None
        custom_settings = {"DOWNLOAD_DELAY": 600}

        def __init__(self, home, **arguments):
            super().__init__(**arguments)
            self.start_urls = [home, f"{home}/{self.section}"]

        async def parse(self, response):
            async for output in super().parse(response):
                yield output
            yield {"seen": response.url}


    class Broken(SitemapSpider):
        name = "broken"

        def sitemap_filter(self, entries):
            for entry in entries:
                yield entry.price
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = HostProject(tmp_path_factory.mktemp("shop"))
    project.add("hooks.py", HOOKS)
    project.add("spiders/ours.py", SPIDERS)
    project.add("settings.py", 'SPIDER_MODULES.append("sitemapbot.spiders")\nCOMMANDS_MODULE = "sitemapbot.commands"')
    project.add("settings.py", "DOWNLOAD_DELAY = 0\nCONCURRENT_REQUESTS_PER_DOMAIN = 8")
    return project


class Nights:
    def __init__(self, shop, site, folder):
        self._shop, self._site, self.output, self.state = shop, site, folder / "sitemap.xml", folder / "state"

    def __call__(self, *arguments, spider="sitemap", exits=0, **settings):
        self._site.requests.clear()
        places = f"-aoutput={self.output}", f"-astate={self.state}"
        start = [f"-aurl={self._site.origin}"] if spider != "client" else []
        finished = self._shop.scrapy("crawl", spider, *start, *places, *arguments, **settings)
        assert finished.code == exits and (exits or "Traceback" not in finished.log), finished.log
        return finished

    def dates(self):
        return {loc.removeprefix(self._site.origin): date for loc, date in read_sitemap(self.output).items()}

    def why(self, path):
        asked = ["why", self._site.origin + path, "--state", str(self.state), "--json"]
        return json.loads(CliRunner().invoke(main, asked, catch_exceptions=False).stdout)


@pytest.fixture
def night(shop, site, tmp_path):
    return Nights(shop, site, tmp_path)


@pytest.mark.parametrize("workers", [1, 2])
def test_pipelines_and_middlewares_drop_date_and_rename_and_a_304_undoes_none_of_it(site, night, workers, tmp_path):
    kept, unwanted, strict = numbered(150), numbered(60, "/unwanted/"), numbered(2, "/strict/")
    sold, hidden = kept[::5], numbered(40, "/h/")
    others = "/draft", "/dated", "/sold", "/admin", "/about.html", "/cart", "/stamped", "/late/draft?id=1"
    routes = {
        "/": page(*others, *strict, *kept, *hidden, *unwanted),
        "/stamped": page(body="<i>2019-05-06</i>"),
        "/behind-sold": page("/late/draft"),  # by then it has been fetched, to be compared with the one with a query
        "/p/*": page(delay=0.01),
        "/h/*": page(delay=0.01),
        **dict.fromkeys(sold, page(body="sold out, and its links", delay=0.01)),
        "/draft": page("/behind-draft"),
        "/sold": page("/behind-sold", body="sold out"),
        "/*": page(),
    }
    site.routes = {path: with_etag(route) for path, route in routes.items()}
    site.routes["/robots.txt"] = Reply(404, held_until=lambda: site.paths.count("/robots.txt") >= workers)
    hooks = {
        "spider": "ruled",
        "ITEM_PIPELINES": {"shop.hooks.Rules": 100, OURS: 200},
        "SPIDER_MIDDLEWARES": {"shop.hooks.ByBody": 500},
        "DOWNLOADER_MIDDLEWARES": {"shop.hooks.NoAdmin": 100},
    }
    listed = {"/", "/about", "/behind-draft", "/behind-sold", "/late/draft?id=1", *strict, *kept} - {*sold}
    expected = dict.fromkeys(listed) | {"/dated": "2020-01-02", "/stamped": "2019-05-06"}
    arguments = f"-aworkers={workers}", "-atimeout=120", f"-afeed={tmp_path}/items.json", "-ahidden=/h/"

    first = night(*arguments, **hooks)
    assert night.dates() == expected
    assert {site.origin + path for path in listed} < {
        i["loc"] for i in json.loads((tmp_path / "items.json").read_text())
    }
    assert not {"/admin", *unwanted} & {request.path for request in site.requests}
    if workers == 1:  # a helper's output goes nowhere
        assert {f"request {site.origin}{path}" for path in (*kept, *unwanted)} < set(first.stdout.splitlines())

    site.routes["/strict/2"] = Reply(403)  # which would keep its place
    del expected["/strict/2"]
    night(*arguments, **hooks)
    assert night.dates() == expected
    assert any(request.path == "/dated" and "If-None-Match" in request.headers for request in site.requests)
    assert night.why("/dated")["lastmod_source"] == "from a pipeline or middleware"
    for path, words in {
        "/draft": "shop.hooks.Rules.process_item: not ready",
        "/sold": "its item was not passed on",
        "/admin": "shop.hooks.NoAdmin.process_request: staff only",
        "/unwanted/7": "its request was not passed on",
        "/about.html": f"lists it as {site.origin}/about",
    }.items():
        assert night.why(path)["reason"] == "dropped" and words in night.why(path)["rule"]

    if workers == 1:
        night(ITEM_PIPELINES={"shop.hooks.Rules": 100})  # ours is first again
        assert night.dates().keys() >= {"/draft", "/sold", "/admin", "/about.html", *unwanted}
        assert "/about" not in night.dates()


def test_ctrl_c_ends_a_leader_whose_pipeline_is_waiting_and_drops_nothing(site, night):
    site.routes = {"/": page(*numbered(40)), "/*": page()}
    night("-aworkers=2", exits=130, ITEM_PIPELINES={"shop.hooks.Interrupts": 1, OURS: 2})
    night()
    assert len(night.dates()) == 41


def test_a_spider_middleware_sees_the_start_page_too(site, night):
    site.routes = {"/": page("/a", body="sold out"), "/a": page()}
    night(SPIDER_MIDDLEWARES={"shop.hooks.ByBody": 500})
    assert night.dates().keys() == {"/a"}


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"ITEM_PIPELINES": {"shop.hooks.Breaks": 1, OURS: 2}}, "shop.hooks.Breaks.process_item raised TypeError"),
        ({"DOWNLOADER_MIDDLEWARES": {"shop.hooks.Breaks": 1}}, "shop.hooks.Breaks.process_request raised FileNot"),
        ({"SPIDER_MIDDLEWARES": {"shop.hooks.Breaks": 1}}, "shop.hooks.Breaks.process_spider_output raised Zero"),
        ({"ITEM_PIPELINES": {"shop.hooks.NoDate": 1, OURS: 2}}, "the lastmod 'yesterday', which is no date"),
        ({"ITEM_PIPELINES": {"shop.hooks.LosesTrack": 1, OURS: 2}}, "made an item of its own"),
        ({"spider": "broken"}, "sitemap_filter raised AttributeError"),
    ],
)
def test_an_error_in_a_hook_fails_the_run_by_name_and_leaves_the_old_sitemap(site, night, tmp_path, how, words):
    site.routes = {"/": page("/a"), "/a": page()}
    night.output.write_text(old := f"<urlset><url><loc>{site.origin}/</loc></url></urlset>")
    night(exits=1, SITEMAPBOT_RESULT_FILE=tmp_path / "result.json", **how)
    (problem,) = json.loads((tmp_path / "result.json").read_text())["problems"]
    assert problem["code"] == "hook" and words in problem["message"]
    assert night.output.read_text() == old


def test_a_pipeline_that_cannot_be_loaded_is_named(night):
    assert "No module named 'shop.hoks'" in night(exits=1, ITEM_PIPELINES={"shop.hoks.Rules": 1}).log


def test_a_subclasss_attributes_are_defaults_and_its_start_urls_are_start_pages(site, night, tmp_path):
    site.routes = {"/": page("/cart", "/a"), "/a": page("/deep"), "/shop": page("/b"), "/*": page()}
    own = f"-ahome={site.origin}", "-asection=shop", "-adelay=0"
    night(*own, "-amax_depth=1", "-O", tmp_path / "items.json", spider="client")
    assert night.dates().keys() == {"/", "/a", "/shop", "/b"}
    seen = {item["seen"] for item in json.loads((tmp_path / "items.json").read_text()) if "seen" in item}
    assert seen == {site.origin + path for path in night.dates()}

    refused = night(*own, "-amax_dept=1", spider="client", exits=2)
    assert "Did you mean max_depth?" in refused.log and "Traceback" not in refused.log


def test_the_manuals_recipes(site, tmp_path):
    site.routes = {"/": page("/a", "/b", "/cart"), "/b": page(title="Sold out"), "/*": page()}
    project = HostProject(tmp_path)
    for name in ("Catalogue", "Dated", "Bakery"):
        project.add(f"spiders/{name.lower()}.py", example("scrapy.md", f"class {name}(", site.origin))
    with closing(sqlite3.connect(tmp_path / "cms.db")) as cms, cms:
        cms.execute("CREATE TABLE pages (url, updated)")
        cms.execute("INSERT INTO pages VALUES (?, '2021-03-04 10:00:00')", [f"{site.origin}/a"])

    def dates(spider, path="sitemap.xml"):
        finished = project.scrapy("crawl", spider, "-adelay=0", f"-astate={spider}")
        assert "ERROR:" not in finished.log and "Warning:" not in finished.log, finished.log
        return {loc.removeprefix(site.origin): date for loc, date in read_sitemap(tmp_path / path).items()}

    assert dates("catalogue").keys() == {"/", "/a", "/cart"}
    assert dates("dated") == {"/": None, "/a": "2021-03-04", "/b": None, "/cart": None}
    assert dates("bakery", "bakery.xml").keys() == {"/", "/a", "/b", "/landing"}


def test_scrapy_parse_and_shell_show_one_page_and_keep_nothing(shop, site):
    site.routes = {
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/old": redirect("/page"),
        "/page": page("/a?utm_source=x", "/private", "http://127.0.0.2:1/", title="One page", head=NOINDEX),
        "/members": lambda request: page(title="Let in") if "Authorization" in request.headers else Reply(401),
    }
    parsed = shop.scrapy("parse", "--spider=sitemap", "--nocolour", "--depth=2", f"{site.origin}/old")
    assert "'title': 'One page'" in parsed.stdout and "'reason': 'noindex'" in parsed.stdout, parsed.log
    assert parsed.stdout.strip().endswith(f"[<GET {site.origin}/a>]")
    members = shop.scrapy("parse", "--spider=sitemap", "-aauth=user:password", f"{site.origin}/members")
    assert "Let in" in members.stdout
    code = "spider.name, response.css('title::text').get()"
    shell = shop.scrapy("shell", "--spider=sitemap", "-c", code, f"{site.origin}/page", forked=False)
    assert shell.stdout == "('sitemap', 'One page')\n"
    assert "Traceback" not in parsed.log + members.log + shell.log
    assert not shop.state.exists() and not (shop.folder / "sitemap.xml").exists()
