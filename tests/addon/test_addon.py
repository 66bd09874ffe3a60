"""Someone has a spider already, and wants a sitemap of what it fetches."""

import gzip
import json
import re

import pytest
from click.testing import CliRunner

from sitemapbot.cli.main import main
from sitemapbot.errors import Code, warning
from sitemapbot.options import options_with
from sitemapbot.options.traits import FETCHING
from sitemapbot.reasons import EXPLANATIONS
from tests.support.host_project import HostProject
from tests.support.pages import NOINDEX, Reply, canonical, in_turn, numbered, page, redirect, robots, words_for
from tests.support.sitemaps import read_sitemap

REFUSED = re.compile(rf"\b({'|'.join(options_with(FETCHING))})\b")
SPIDERS = """
    from scrapy import FormRequest, Request, Spider
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule


    class Products(CrawlSpider):
        name = "products"
        rules = [Rule(LinkExtractor(deny="/skipped"), callback="parse_page", follow=True)]

        async def start(self):
            yield Request(self.url, dont_filter=True)

        def parse_page(self, response):
            yield {"url": response.url}
            if response.url.endswith("/form"):
                yield Request(response.urljoin("/unlinked"), self.parse_page)
                yield Request(response.urljoin("/posted"), self.parse_page, method="POST")


    class Home(Spider):
        name = "home"

        async def start(self):
            yield Request(self.url, meta={"proxy": self.settings["PROXY"]})

        def parse(self, response):
            yield {"url": response.url}


    class Several(CrawlSpider):
        name = "several"
        allowed_domains = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]
        rules = [Rule(LinkExtractor(), follow=True)]

        async def start(self):
            for url in self.settings.getlist("STARTS"):
                yield Request(url, dont_filter=True)
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = HostProject(tmp_path_factory.mktemp("shop"))
    project.add("spiders/all.py", SPIDERS)
    project.add("settings.py", 'ADDONS = {"sitemapbot.addon.SitemapAddon": 0}')
    project.add("settings.py", "DOWNLOAD_DELAY = 0\nTELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False")
    return project


@pytest.fixture
def run(shop, site, tmp_path):
    """Returns the result, with the log and the items."""

    def run(spider="products", start="/", **settings):
        site.requests.clear()
        result, items = tmp_path / "result.json", tmp_path / "items.json"
        result.write_text("{}")
        arguments = ("crawl", spider, f"-aurl={site.origin}{start}", "-O", items)
        finished = shop.scrapy(*arguments, SITEMAPBOT_RESULT_FILE=result, **settings)
        assert finished.code == 0 and "Traceback" not in finished.log, finished.log
        return json.loads(result.read_text()) | {"log": finished.log, "items": json.loads(items.read_text())}

    return run


def dates(shop, site, spider="products"):
    path = shop.folder / "sitemaps" / spider / f"127.0.0.1_{site.server_port}" / "sitemap.xml"
    return {loc.removeprefix(site.origin): date for loc, date in read_sitemap(path).items()}


def why(shop, url):
    return json.loads(CliRunner().invoke(main, ["why", url, "--state", str(shop.state), "--json"]).stdout)


def test_one_line_gives_a_crawl_spider_a_sitemap_and_leaves_it_alone(shop, site, serve, run):
    elsewhere = serve()
    elsewhere.routes = {"/*": page()}
    left_out = {
        "/old": "redirect",
        "/older": "redirect",
        "/refresh": "redirect",
        "/gone": "not_found",
        "/broken": "server_error",
        "/hidden": "noindex",
        "/data": "not_html",
        "/cut-short": "connection",
        "/private": "robots",
        "/skipped": "not_fetched",
        "/red": "canonical",
        "/copy?sort=1": "duplicate",
    }
    links = [path for path in left_out if path not in ("/older", "/copy?sort=1")]
    sorted_copy = '<a rel=nofollow href="/copy?sort=1">sorted</a>'
    packed = gzip.compress(b"<title>Packed</title>" + NOINDEX.encode())
    cut_short = gzip.compress(words_for(1).encode() * 9)[:-20]
    routes = {
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/": page(*links, "/flaky", "/form", "/copy", "/packed", f"{elsewhere.origin}/a", outside=sorted_copy),
        "/old": redirect("/older"),
        "/older": redirect("/new?utm_source=old"),
        "/new*": page(headers={"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}),
        "/refresh": page(head='<meta http-equiv="refresh" content="0; url=/form">'),
        "/gone": Reply(404),
        "/broken": Reply(500),
        "/hidden": page(head=NOINDEX),
        "/packed": Reply(body=packed, headers={"Content-Type": "text/html", "Content-Encoding": "gzip"}),
        "/cut-short": Reply(body=cut_short, headers={"Content-Type": "text/html", "Content-Encoding": "gzip"}),
        "/data": Reply(body="{}", headers={"Content-Type": "application/json"}),
        "/red": page(head=canonical("/skipped/shirt")),
        "/copy*": page(text="The same"),
        "/*": page(),
    }
    runs = []
    for settings in ({"ADDONS": {}}, {}):
        site.routes = routes | {"/flaky": in_turn(Reply(502), page())}
        # One request at a time, and each answer handled before the next, so that there is one order.
        result = run(CONCURRENT_REQUESTS=1, SCRAPER_SLOT_MAX_ACTIVE_SIZE=0, **settings)
        received = next(line for line in result["log"].splitlines() if "response_received_count" in line)
        runs.append((result["items"], received, site.paths))
    (items, received, paths), with_addon = runs
    assert with_addon == (items, received, [*paths, "/robots.txt"])
    assert "/posted" in paths and "/a" in elsewhere.paths

    undated = dict.fromkeys(["/", "/flaky", "/form", "/copy", "/unlinked", "/skipped/shirt"])
    assert dates(shop, site) == undated | {"/new": "2021-03-04"}
    left_out |= {"/packed": "noindex", "/posted": "never_seen"}
    assert {path: why(shop, site.origin + path)["reason"] for path in left_out} == left_out
    assert not why(shop, f"{site.origin}/unlinked")["notes"]
    assert (result["outcome"], result["listed"]) == ("published", 7)
    assert "'sitemap/listed': 7" in result["log"]


def test_night_after_night_dates_move_and_the_guard_holds(shop, site, run, today):
    pages = numbered(12)
    site.routes = {"/start": redirect("/"), "/": page(*pages), "/p/*": page()}
    run(start="/start")
    # Another spider of the project shares neither the file nor the history.
    site.routes[f"{site.origin}/"] = page()
    assert run("home", PROXY=site.origin, ROBOTSTXT_OBEY=False)["outcome"] == "published"
    assert site.paths == [f"{site.origin}/", f"{site.origin}/robots.txt"]  # both as a proxy is asked
    assert (set(dates(shop, site, "home")), len(dates(shop, site))) == ({"/"}, 13)
    assert len(list(shop.state.glob(f"*_{site.server_port}+*.sqlite"))) == 2

    site.routes |= {"/p/1": page(text="Edited"), "/p/2": Reply(503)}
    run(start="/start")
    published = dates(shop, site)
    assert published == dict.fromkeys(["/", *pages]) | {"/p/1": today}

    site.routes["/"] = page("/p/1")
    assert run(start="/start")["outcome"] == "held_back"
    assert dates(shop, site) == published


def test_a_paused_spider_publishes_all_its_pages_at_the_end_on_any_reactor(shop, site, run, tmp_path):
    site.routes = {"/": page(*numbered(30)), "/p/*": page(), "/robots.txt": robots("User-agent: *\nDisallow: /p/30")}
    settings = {
        "JOBDIR": tmp_path / "job",
        "ROBOTSTXT_OBEY": False,
        "CONCURRENT_REQUESTS": 2,
        "TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor",
        "SITEMAPBOT_OPTIONS": {"output": str(tmp_path / "%(name)s.xml"), "public_url": "https://shop.example"},
    }
    assert run(CLOSESPIDER_PAGECOUNT=10, forked=False, **settings)["outcome"] == "interrupted"
    assert not (tmp_path / "products.xml").exists()
    run(**settings)
    assert len(site.paths) < 30
    assert set(read_sitemap(tmp_path / "products.xml")) == {f"https://shop.example{p}" for p in ["/", *numbered(29)]}


def test_a_recording_of_another_release_costs_the_sitemap_and_not_the_crawl(site, run, tmp_path):
    site.routes = {"/": page("/a"), "/a": page()}
    (tmp_path / "sitemapbot.recording").write_bytes(b"\x80\x04 a pickle")
    result = run(JOBDIR=tmp_path)
    assert (result["outcome"], result["items"]) == ("bad_options", [{"url": f"{site.origin}/a"}])
    assert "from another release" in result["error"] and "empty JOBDIR" in result["error"]


def test_bad_options_cost_the_sitemap_and_not_the_crawl(site, run):
    site.routes = {"/": page("/a"), "/a": page()}
    result = run(SITEMAPBOT_OPTIONS={"ouput": "a.xml"})
    assert (result["outcome"], result["items"]) == ("bad_options", [{"url": f"{site.origin}/a"}])
    assert "Did you mean output" in result["error"]


def test_a_configs_logins_are_neither_needed_nor_sent(site, run, tmp_path):
    site.routes = {"/": page()}
    tables = f'[[site]]\nurl = "{site.origin}"\nauth_env = "UNSET"\n[[site]]\nurl = "other.invalid"'
    (tmp_path / "sites.toml").write_text(f'cookies = "id=1"\n{tables}')
    assert run(SITEMAPBOT_OPTIONS={"config": str(tmp_path / "sites.toml"), "url": site.origin})["listed"] == 1
    assert {request.headers["Cookie"] for request in site.requests} == {None}


def test_a_trial_of_one_page_publishes_nothing(shop, site):
    site.routes = {"/": page()}
    assert "<title>" in shop.scrapy("fetch", "--spider=home", site.origin).stdout
    assert not list(shop.folder.glob(f"sitemaps/*/*_{site.server_port}"))


def test_no_advice_names_an_option_that_it_refuses(site, run):
    shell = Reply(
        body="<title>App</title><div></div><script src=/a.js></script>", headers={"Content-Type": "text/html"}
    )
    site.routes = {"/robots.txt": robots(f"Sitemap: {site.origin}/map.xml"), "/": shell}
    result = run()
    assert [(problem["code"], problem.get("option")) for problem in result["problems"]] == [("javascript", None)]
    assert not REFUSED.search(result["warnings"][0]) and "from_sitemap" not in result["log"]
    site.routes["/"] = Reply(401)
    assert run()["error"].endswith("needs a password.")
    for explanation in EXPLANATIONS.values():
        advice = warning(*explanation.way_out, code=Code.START_PAGE).without(options_with(FETCHING)).message
        assert not REFUSED.search(advice) and advice[-1:] in ("", ".")


def test_its_spiders_proxy_is_blamed_and_costs_no_page(shop, site, run, proxies):
    site.routes, proxy = {"/": page()}, proxies()
    settings = {"PROXY": proxy.url(), "ROBOTSTXT_OBEY": False}
    run("home", **settings)
    proxy.fault = 407
    assert [problem["code"] for problem in run("home", **settings)["problems"]] == ["proxy"]
    result = run("home", **settings, SITEMAPBOT_OPTIONS={"robots": False})
    assert ([problem["code"] for problem in result["problems"]], result["listed"]) == (["kept_failing", "proxy"], 1)


def test_each_host_that_a_spider_names_has_its_sitemap_and_no_other_is_lost_in_silence(shop, site, serve, run):
    second, linked, data, moved = serve(), serve(host="127.0.0.2"), serve(host="127.0.0.3"), serve(host="127.0.0.4")
    unnamed = serve(host="127.0.0.5")
    site.routes = {"/": page("/a", f"{linked.origin}/deep", f"{data.origin}/feed"), "/a": page(head=canonical("/c"))}
    second.routes = {"/robots.txt": robots("User-agent: *\nDisallow: /private"), "/": page("/b", "/c"), "/b": page()}
    linked.routes = {"/deep": page("/deeper", f"{unnamed.origin}/"), "/deeper": page()}
    data.routes = {"/feed": Reply(body="{}", headers={"Content-Type": "application/json"})}
    moved.routes = {"/": redirect(f"{second.origin}/")}
    unnamed.routes = {"/": page("/x"), "/x": page()}
    starts = ",".join(f"{each.origin}/" for each in (site, second, moved))
    anywhere = {"scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None}

    result = run("several", STARTS=starts, DOWNLOADER_MIDDLEWARES=anywhere)
    written = {path.parent.name: set(read_sitemap(path)) for path in shop.folder.glob("sitemaps/several/*/*.xml")}
    assert written == {
        each.origin.removeprefix("http://").replace(":", "_"): {each.origin + path for path in paths}
        for each, paths in ((site, ["/", "/c"]), (second, ["/", "/b"]), (linked, ["/deep", "/deeper"]))
    }
    assert [each["listed"] for each in result["sites"]] == [2, 2, 2] and "'sitemap/listed': 6" in result["log"]
    (lost,) = [problem["message"] for problem in result["problems"] if problem["code"] == "other_hosts"]
    assert f"2 pages that the spider fetched from {unnamed.origin.removeprefix('http://')}." in lost

    one_file = {"output": "one.xml", "state": "other-state"}
    result = run("several", STARTS=starts, SITEMAPBOT_OPTIONS=one_file)
    assert set(read_sitemap(shop.folder / "one.xml")) == {f"{site.origin}/", f"{site.origin}/c"}
    assert "sites" not in result and "put %(host)s in output" in result["log"]
