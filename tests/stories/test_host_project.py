"""Someone runs the spider inside a Scrapy project of their own."""

import json

import pytest
from scrapy_spider_metadata import get_spider_metadata

from sitemapbot.options import Options
from sitemapbot.spiders.sitemap import SitemapSpider
from tests.support.host_project import HostProject
from tests.support.pages import NOINDEX, Reply, in_turn, page, redirect, robots
from tests.support.sitemaps import read_sitemap

SETTINGS = """
    SPIDER_MODULES.append("sitemapbot.spiders")
    ADDONS = {"sitemapbot.addon.SitemapAddon": 0}
    ITEM_PIPELINES = {"shop.pipelines.Prices": 0}
    DOWNLOADER_MIDDLEWARES = {"shop.middlewares.Proxy": 100}
    TWISTED_REACTOR = "twisted.internet.selectreactor.SelectReactor"
    RETRY_HTTP_CODES = [403]
    ROBOTSTXT_OBEY = False
    DEPTH_LIMIT = 1
    DOWNLOAD_DELAY = 0.1
"""
PIPELINE = """
    from scrapy.exceptions import DropItem
    from sitemapbot.signals import sitemap_finished


    class Prices:
        @classmethod
        def from_crawler(cls, crawler):
            crawler.signals.connect(tell, sitemap_finished)
            return cls()

        def process_item(self, item):
            if item.loc.endswith("/hidden"):
                raise DropItem("no price")
            return item["price"] if item.loc.endswith("/a") else item


    def tell(result, spider):
        print(spider.name, result.outcome, result.summary and result.summary.listed)
"""
MIDDLEWARE = """
    class Proxy:
        def process_request(self, request):
            request.meta["proxy"] = self.proxy

        @classmethod
        def from_crawler(cls, crawler):
            cls.proxy = crawler.settings["PROXY"]
            return cls()
"""
SPIDER = """
    from scrapy import Spider


    class Own(Spider):
        name = "own"

        async def start(self):
            print(list(self.settings["ITEM_PIPELINES"]), list(self.settings["DOWNLOADER_MIDDLEWARES"]))
            print(self.settings["DEPTH_PRIORITY"], self.settings["DOWNLOAD_DELAY"], self.settings["TWISTED_REACTOR"])
            yield {}
"""
SITE = "http://shop.invalid"  # only the proxy can answer for it


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = HostProject(tmp_path_factory.mktemp("shop"))
    files = {"settings.py": SETTINGS, "pipelines.py": PIPELINE, "middlewares.py": MIDDLEWARE, "spiders/own.py": SPIDER}
    for name, code in files.items():
        project.add(name, code)
    return project


def test_it_brings_its_own_parts_and_respects_the_projects(shop, site):
    routes = {
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/": page("/a", "/old", "/hidden", "/private"),
        "/a": in_turn(Reply(403), page("/deep")),
        "/old": redirect("/a"),
        "/hidden": page(head=NOINDEX),
        "/deep": page(title="Deep", headers={"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}),
    }
    site.routes = {SITE + path: route for path, route in routes.items()}
    finished = shop.scrapy("crawl", "sitemap", f"-aurl={SITE}", "-O", "pages.jsonl", PROXY=site.origin, forked=False)
    assert (finished.code, finished.stdout) == (0, "sitemap published 3\n"), finished.log
    assert set(read_sitemap(shop.folder / "sitemap.xml")) == {SITE + path for path in ("/", "/a", "/deep")}
    assert not (shop.folder / "sitemaps").exists()  # the add-on stays off
    assert "'sitemap/listed': 3" in finished.log
    assert site.requests[-1].at - site.requests[1].at > 0.05 * (len(site.requests) - 2)

    items = {item["loc"]: item for item in map(json.loads, (shop.folder / "pages.jsonl").read_text().splitlines())}
    assert items.keys() == {SITE + path for path in ("/", "/old", "/deep")}
    assert items[f"{SITE}/deep"] == {
        "loc": f"{SITE}/deep",
        "lastmod": "2021-03-04T10:00:00+00:00",
        "title": "Deep",
        "status": 200,
        "reason": None,
    }


def test_our_crawl_command_gives_exit_codes_and_changes_nothing_for_other_spiders(shop, site):
    shop.add("settings.py", 'COMMANDS_MODULE = "sitemapbot.commands"')
    failed = shop.scrapy("crawl", "sitemap", "-aurl=http://gone.invalid", PROXY=site.origin)
    assert (failed.code, failed.stdout) == (1, "sitemap failed None\n"), failed.log
    assert "HTTP 404" in failed.log and "Traceback" not in failed.log

    own = shop.scrapy("crawl", "own", ADDONS={})
    assert (own.code, own.stdout.splitlines()) == (
        0,
        ["['shop.pipelines.Prices'] ['shop.middlewares.Proxy']", "0 0.1 twisted.internet.selectreactor.SelectReactor"],
    )


def test_every_option_is_published_as_a_spider_argument():
    schema = json.loads(json.dumps(get_spider_metadata(SitemapSpider, normalize=True)))["param_schema"]
    assert (schema["properties"].keys(), schema["required"]) == (Options.model_fields.keys(), ["url"])
    assert all(argument["description"] for argument in schema["properties"].values())
