import asyncio
import io
import json
import os
import signal
import zipfile

import jsonschema
import pytest
from click.testing import CliRunner
from openapi_spec_validator import validate

from sitemapbot.cli.main import main
from sitemapbot.options import Options
from sitemapbot.web import jobs as crawls
from sitemapbot.web.policy import UNWATCHED_SECONDS, Policy, RefusalError
from sitemapbot.web.requests import ALLOWED
from sitemapbot.web.streaming import EventStream
from tests.support.crawls import ROOT
from tests.support.extensions import fast_clock
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, robots
from tests.support.sitemaps import read_sitemap
from tests.web.serving import Server

SECRETS = {"SITEMAPBOT_AUTH": "me:hunter2", "SITEMAPBOT_HEADERS": '{"X-Key": "k"}', "SITEMAPBOT_INDEXNOW": "bad"}
HANGS = page(delay=120)


@pytest.fixture(scope="module")
def server():
    with Server("--max-crawls=1", "--max-pages=100", env=SECRETS) as started:
        yield started


def check_described(server, path, events, method="post"):
    described = json.load(server.ask("/openapi.json"))
    schema = described["paths"][path][method]["responses"]["200"]["content"]["application/x-ndjson"]["schema"]
    for event in events:
        jsonschema.validate(event, schema | {"components": described["components"]})
    return described["paths"][path][method]


def test_a_crawl_streams_its_pages_and_then_offers_its_files(server, site, tmp_path):
    site.routes = {"/": page("/a", "/b", "/hidden", title="Início"), "/*": page(), "/hidden": page(head=NOINDEX)}
    options = {"urls_per_file": 2, "max_depth": None, "cut_traps": False, "from_sitemap": True, "content": "#none"}
    *pages, end = events = server.crawl(url=site.origin, **options)
    assert pages[0] == {"type": "page", "loc": f"{site.origin}/", "title": "Início", "total": 1}
    assert [event["total"] for event in pages] == [1, 2, 3]
    assert (end["type"], end["pages"], end["stop"], end["built_by_javascript"]) == ("end", 3, "finished", False)
    assert [(out["reason"], out["example"]) for out in end["left_out"]] == [("noindex", f"{site.origin}/hidden")]
    assert [(problem["code"], problem["level"], problem["option"]) for problem in end["problems"]] == [
        ("selector_missed", "warning", "content"),
        ("unreadable_sitemap", "warning", "from_sitemap"),
    ]
    assert end["warnings"] == [end["problems"][0]["message"]]
    body = check_described(server, "/api/crawl", events)["requestBody"]["content"]["application/json"]
    assert list(body["schema"]["properties"]) == ALLOWED

    zipfile.ZipFile(io.BytesIO(server.ask(end["download"]).read())).extractall(tmp_path)
    assert set(read_sitemap(tmp_path / "sitemap.xml")) == {event["loc"] for event in pages}
    assert [server.ask(file).read() for file in end["files"]] == [
        (tmp_path / name).read_bytes() for name in ("sitemap.xml", "sitemap-1.xml", "sitemap-2.xml")
    ]
    assert json.load(server.ask(end["report"].replace(".html", ".json")))["by_reason"] == {"noindex": 1}
    for name in ("state", "..", "..%2Fstate", "sitemap-3.xml"):
        assert server.ask(end["report"].replace("report.html", name)).status == 404

    assert not any(request.headers["Authorization"] or request.headers["X-Key"] for request in site.requests)
    assert {path.name for path in server.home.iterdir()} == {"log", "tmp"}


def test_the_description_is_valid_openapi(server):
    validate(json.load(server.ask("/openapi.json")))


def test_each_section_can_be_downloaded(server, site):
    site.routes = {"/": page("/a"), "/a": page()}
    end = server.crawl(url=site.origin, sections={"ブログ": ["/a"]}, guard="10%")[-1]
    assert [server.ask(file).read().count(b"<url>") for file in end["files"]] == [0, 1, 1]


def test_the_portuguese_client_gets_the_xml_and_leaves_no_files(server, site):
    site.routes = {"/": page(*numbered(20), title="Casa"), "/p/*": page()}
    before = server.folders_at_rest()
    *pages, end = events = server.crawl("/api/rastrear", url=site.origin, maxPaginas=3, profundidadeMax=2)
    assert pages[0] == {"tipo": "pagina", "loc": f"{site.origin}/", "titulo": "Casa", "total": 1}
    assert [event["total"] for event in pages] == [1, 2, 3]
    assert end | {"xml": end["xml"].count("<loc>")} == {"tipo": "fim", "paginas": 3, "motivo": "max-paginas", "xml": 3}
    check_described(server, "/api/rastrear", events)
    server.wait_until(lambda: len(server.folders) == before)

    site.routes = {"/": redirect("https://elsewhere.test/")}
    [failure] = server.crawl("/api/rastrear", url=site.origin)
    assert failure["tipo"] == "erro"
    assert failure["mensagem"].endswith("another site. To crawl that one, start from https://elsewhere.test/")
    server.wait_until(lambda: len(server.folders) == before)


def test_a_crawl_that_is_held_back_names_no_path_of_the_server(server, site):
    site.routes = {"/": page(*numbered(12)), "/p/*": Reply(500)}
    failure = server.crawl(url=site.origin)[-1]
    assert failure["message"].endswith("Nothing was published. To accept that, run again with force=true.")
    assert failure["problems"] == [
        {"code": "many_failures", "level": "error", "message": failure["message"], "option": "force"}
    ]


NOT_FOR_CLIENTS = {"output", "state", "config", "ca_file", "html_template", "indexnow"}


@pytest.mark.parametrize(
    ("path", "name", "value", "says"),
    [
        *(("crawl", name, "a-value-of-mine", "cannot be set") for name in sorted(NOT_FOR_CLIENTS)),
        ("crawl", "from_sitemap", "sitemap.xml", "a URL"),
        ("crawl", "from_sitemap", "file:///sitemap.xml", "a URL"),
        ("crawl", "DOWNLOAD_HANDLERS", {}, "no option"),
        ("crawl", "_job", "1", "no option"),
        ("crawl", "max_page", 1, "Did you mean max_pages"),
        ("crawl", "max_pages", 101, "at most 100"),
        ("crawl", "max_pages", True, "true or false"),
        ("crawl", "concurrency", 33, "at most 32"),
        ("crawl", "exclude", ["search"], "starts with /"),
        ("crawl", "overrides", [{"pattern": 3}], "pattern"),
        ("crawl", "url", None, "required"),
        ("crawl", "url", "file:///sitemap.xml", "http://"),
        ("crawl", "url", [str(ROOT / "example")], "as text"),
        ("crawl", "from_sitemap", [str(ROOT / "example/robots.txt")], "a URL"),
        ("crawl", "start_urls", "https://other.example/a", "another host"),
        ("rastrear", "maxPaginas", 0, "Bad value for maxPaginas"),
        ("rastrear", "profundidadeMax", "funda", "Bad value for profundidadeMax"),
        ("rastrear", "output", "x.xml", "cannot be set"),
    ],
)
def test_a_bad_option_is_refused_by_name(server, site, path, name, value, says):
    response = server.ask(f"/api/{path}", {"url": site.origin, name: value})
    refusal = json.load(response)
    assert (response.status, refusal["field"], site.requests) == (422, name, [])
    assert says in refusal["error"]
    assert refusal["problems"] == [
        {"code": "bad_option", "level": "error", "message": refusal["error"], "option": name}
    ]


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (None, {"Origin": "https://elsewhere.test"}, 403),
        (None, {"Origin": "null"}, 403),
        (None, {"Origin": "http://127.0.0.1:1"}, 403),
        (None, {"Host": "elsewhere.test", "Origin": "http://elsewhere.test"}, 403),
        (None, {"Host": "127.0.0.1.elsewhere.test"}, 403),
        (None, {"Content_Type": "text/plain"}, 415),
        (b"[]", {}, 400),
        (b'{"\\ud800": 1}', {}, 400),
        pytest.param(b"[" * 60_000, {}, 400, id="deep"),
        pytest.param(b" " * 66_000, {}, 413, id="large"),
    ],
)
def test_a_bad_request_starts_nothing(server, site, body, headers, status):
    response = server.ask("/api/crawl", body or {"url": site.origin}, **headers)
    assert (response.status, site.requests) == (status, [])
    refusal, code = json.load(response), "not_allowed" if status == 403 else "bad_request"
    assert refusal["error"]
    assert refusal["problems"] == [{"code": code, "level": "error", "message": refusal["error"]}]
    assert server.ask("/page.js", **headers).status == 200  # or the page could not show the refusal


def server_error(message):
    return {"type": "error", "message": message, "problems": [{"code": "server", "level": "error", "message": message}]}


def begin_a_crawl_that_hangs(server, site):
    site.routes = {"/": page("/hangs"), "/hangs": HANGS}
    site.requests.clear()
    response = server.ask("/api/crawl", {"url": site.origin, "timeout": 300})
    assert json.loads(response.readline())["total"] == 1
    server.wait_until(lambda: "/hangs" in site.paths)
    return response


def test_a_client_that_leaves_takes_its_crawl_along(server, site):
    before = server.folders_at_rest()
    response = begin_a_crawl_that_hangs(server, site)
    running = server.descendants
    assert (len(running), len(server.folders)) == (1, before)
    busy = server.ask("/api/crawl", {"url": site.origin})
    assert (busy.status, busy.headers["Retry-After"]) == (429, "30")
    assert [problem["code"] for problem in json.load(busy)["problems"]] == ["server_busy"]
    response.close()
    server.wait_until(lambda: not server.descendants & running)
    server.wait_until(lambda: (len(server.descendants), len(server.folders)) == (1, before))
    assert server.ask(f"/api/crawls/{response.headers['X-Crawl-Id']}/stop", b"").status == 404


def test_hang_ups_leave_no_more_processes_than_crawls_are_allowed(server, site):
    site.routes = {"/": page("/hangs"), "/hangs": HANGS}
    most, seen = 0, set()
    for path in ["/api/crawl", "/api/rastrear"] * 2:
        while (response := server.ask(path, {"url": site.origin})).status == 429:
            most = max(most, len(server.children))
        seen |= (alive := server.children)
        most = max(most, len(alive))
        response.close()
    assert (most, len(seen)) == (1, 4)
    server.wait_until(lambda: not server.children & seen)


def test_the_pages_crawl_is_followed_from_any_page_and_nothing_holds_it_back(server, site):
    site.routes = {"/": page("/a", "/b", *numbered(12)), "/a": page(), "/b": page(), "/p/*": Reply(500)}
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.origin}/map.xml")
    begun = server.ask("/api/crawls", {"url": site.origin, "from_sitemap": "false"})
    crawl = json.load(begun)
    assert (begun.status, crawl["url"], crawl["running"]) == (201, f"{site.origin}/", True)
    with server.ask(crawl["events"]) as first:
        assert json.loads(first.readline())["total"] == 1
    *pages, end = events = list(map(json.loads, server.ask(f"{crawl['events']}?after=1")))
    assert ([event["total"] for event in pages], end["pages"], end["stop"]) == ([2, 3], 3, "finished")
    assert end["existing_sitemap"] == f"{site.origin}/map.xml"
    assert [note["code"] for note in end["notes"]] == ["failed_urls", "existing_sitemap"]
    check_described(server, "/api/crawls/{id}/events", events, "get")
    assert json.load(server.ask(f"{crawl['events']}?after=99")) == end
    assert json.load(server.ask(f"/api/crawls/{crawl['id']}")) == crawl | {"running": False, "total": 3, "pages": 3}
    assert [server.ask(f"{crawl['events']}?after={bad}").status for bad in ("-1", "", "9" * 5000)] == [400] * 3

    # A look-up knows one crawl, though another visitor has crawled the same site.
    site.routes = {"/": page("/خطأ"), "/%D8*": Reply(500)}
    later = json.load(server.ask("/api/crawls", {"url": site.origin}))
    *_, end = map(json.loads, server.ask(later["events"]))
    assert end["notes"][0]["message"].endswith("/خطأ")
    found = [json.load(server.ask(f"/api/crawls/{each['id']}/why?url=/a"))["reason"] for each in (crawl, later)]
    assert (found, server.ask("/api/crawls/other/why?url=/a").status) == ([None, "never_seen"], 404)


def test_the_page_gets_the_pages_so_far_of_a_site_that_refuses_everything(site, crawl):
    def until_it_refuses(request):
        return Reply(503) if len(site.requests) > 12 else page(*numbered(30))

    site.routes = {"/": until_it_refuses, "/p/*": until_it_refuses}
    assert "[site_refuses]" in crawl(*fast_clock(100), "-sSITEMAPBOT_FOR_THE_PAGE=1").log
    assert crawl.listed == {request.path for request in site.requests if request.status == 200}


def test_a_slow_sitemap_holds_up_no_crawl_and_a_stop_says_that_the_site_refuses(server, site):
    site.routes = {"/": page("/a"), "/a": Reply(503), "/sitemap.xml": HANGS}
    crawl = json.load(server.ask("/api/crawls", {"url": site.origin, "timeout": 300}))
    server.wait_until(lambda: site.paths.count("/a") > 1)
    server.ask(f"/api/crawls/{crawl['id']}/stop", b"")
    *_, end = map(json.loads, server.ask(crawl["events"]))
    assert (end["pages"], [note["code"] for note in end["notes"]]) == (1, ["unreadable_sitemap", "site_refuses"])
    assert "the site was answering 429, 503" in server.ask(end["report"]).read().decode()


def test_a_stop_is_named_so_after_a_limit_was_reached_too(server, site):
    site.routes = {"/": page(*numbered(9)), "/p/*": page(), "/map.xml": HANGS}
    site.routes["/robots.txt"] = robots(f"Sitemap: {site.origin}/map.xml")
    response = server.ask("/api/crawl", {"url": site.origin, "max_pages": 3, "from_sitemap": False})
    server.wait_until(lambda: "/map.xml" in site.paths)
    server.ask(f"/api/crawls/{response.headers['X-Crawl-Id']}/stop", b"")
    *_, end = map(json.loads, response)
    report = json.load(server.ask(end["report"].replace(".html", ".json")))
    assert (end["pages"], end["stop"], report["stop"]) == (3, "stopped", "stopped")


@pytest.mark.usefixtures("forked_children")
def test_a_silent_stream_has_a_heartbeat_and_a_crawl_that_nobody_watches_stops(site, tmp_path):
    site.routes = {"/": page("/hangs"), "/hangs": HANGS}

    async def story():
        kept = crawls.Crawls(tmp_path, Policy(1, 100, max_seconds=10**6, token=None, allowed_networks=None))
        await kept.open()
        crawl = await kept.start(Options(url=site.origin, timeout=300), for_the_page=True)
        loop, lines = asyncio.get_running_loop(), EventStream(crawl, lambda event, _: event).body_iterator

        async def next_after(seconds):
            waiting = asyncio.ensure_future(anext(lines))
            await asyncio.sleep(0.01)
            loop.time = lambda earlier=loop.time: earlier() + seconds
            return await waiting

        with crawl.watched():
            while not (await anext(lines)).strip():
                pass
            text = await next_after(UNWATCHED_SECONDS + 1)
        text += await next_after(UNWATCHED_SECONDS - 60)
        assert (text, crawl.problems) == ("  ", [])
        text += await next_after(61) + "".join([rest async for rest in lines])
        [end] = map(json.loads, text.splitlines())
        assert (end["stop"], end["pages"], end["problems"][-1]["code"]) == ("stopped", 1, "interrupted")
        await kept.close()

    asyncio.run(story())


def test_stop_keeps_the_pages_that_came_in_after_one_that_hangs(server, site):
    site.routes = {"/": page("/hangs", *numbered(20)), "/hangs": HANGS, "/p/*": page("/deeper")}
    response = server.ask("/api/crawl", {"url": site.origin, "timeout": 300})
    while json.loads(response.readline())["total"] < 21:
        pass
    assert server.ask(f"/api/crawls/{response.headers['X-Crawl-Id']}/stop", b"").status == 202
    end = json.loads(response.readline())
    assert (end["pages"], end["stop"], [out["count"] for out in end["left_out"]]) == (21, "stopped", [2])
    report = json.load(server.ask(end["report"].replace(".html", ".json")))
    assert (report["stop"], report["by_reason"]) == ("stopped", {"stopped": 2})


def test_a_process_that_dies_is_an_error(server, site):
    response = begin_a_crawl_that_hangs(server, site)
    [running] = server.descendants
    os.kill(running, signal.SIGKILL)
    assert json.load(response) == server_error("The crawl's process ended with no result.")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_shutting_down_leaves_nothing(site, ending):
    with Server(forked=ending == signal.SIGTERM) as server:
        response = begin_a_crawl_that_hangs(server, site)
        server.process.send_signal(ending)
        assert json.load(response) == server_error("The server is shutting down.")
        server.process.communicate(timeout=60)
        assert (server.descendants, list(server.temporary.iterdir())) == (set(), [])


@pytest.mark.usefixtures("forked_children")
def test_crawls_are_limited_in_time_and_their_files_in_number_and_age(site, tmp_path, monkeypatch):
    site.routes = {"/": page("/hangs"), "/hangs": HANGS}
    monkeypatch.setattr(crawls, "KEPT_CRAWLS", 1)

    async def crawl_until_the_time_is_up(kept):
        site.requests.clear()
        crawl = await kept.start(Options(url=site.origin, timeout=300))
        async with asyncio.timeout(60):
            while "/hangs" not in site.paths:
                await asyncio.sleep(0.01)
        assert crawl.ending is None
        loop = asyncio.get_running_loop()
        loop.time = lambda earlier=loop.time: earlier() + 600
        await asyncio.wait_for(crawl.running, 60)
        assert (crawl.ending.type, crawl.ending.stop, crawl.ending.pages) == ("end", "time_limit", 1)
        return crawl

    async def story():
        kept = crawls.Crawls(tmp_path, Policy(1, 100, max_seconds=600, token=None, allowed_networks=None))
        await kept.open()
        first = await crawl_until_the_time_is_up(kept)
        assert kept.find(first.id) is first
        assert json.loads((await first.downloads.find("report.json")).read_text())["stop"] == "time_limit"
        monkeypatch.setattr(crawls, "KEPT_SECONDS", 0)
        second = await crawl_until_the_time_is_up(kept)
        await asyncio.sleep(0.01)
        for crawl in (first, second):
            with pytest.raises(RefusalError):
                kept.find(crawl.id)
        await kept.close()

    asyncio.run(story())
    assert not list(tmp_path.iterdir())


def test_the_command_refuses_what_it_cannot_serve(site):
    def refusal(*flags):
        result = CliRunner().invoke(main, ["serve", f"--port={site.server_port}", *flags], env={"SITEMAPBOT_TOKEN": ""})
        return f"{result.exit_code} {result.output}"

    assert refusal("--host=0.0.0.0").startswith(
        "2 Error: Other machines can reach 0.0.0.0, so the server needs a token"
    )
    assert refusal("--token=short").startswith("2 Error: The token is too short")
    assert refusal("--allow-private=lan").startswith("2 Error: --allow-private takes")
    assert refusal().startswith(f"1 Error: Cannot listen on 127.0.0.1 port {site.server_port}: Address already in use.")
