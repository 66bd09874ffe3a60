"""Whole crawls. A page costs much more in a browser, so each test asks several things of one site."""

import base64
import json
import os
import select
import signal
import socket
import subprocess
import threading

import pytest

from tests.support.crawls import finish, wait_until
from tests.support.pages import Reply, in_turn, page, redirect, robots

pytestmark = pytest.mark.usefixtures("chromium")

OLD = "Tue, 05 Mar 2024 10:00:00 GMT"
APP = """fetch("/api" + location.pathname).then(answer => answer.text()).then(html => root.innerHTML = html)"""


def script(text):
    return Reply(body=text, headers={"Content-Type": "text/javascript"})


def shell(code="", src=None, **headers):
    tag = f'<script src="{src}"></script>' if src else f"<script>{code}</script>"
    return Reply(body=f"<!doctype html><main id=root></main>{tag}", headers={"Content-Type": "text/html", **headers})


def reasons(path):
    return {"/" + item["loc"].split("/", 3)[3]: item["reason"] for item in map(json.loads, path.open())}


def test_an_app_over_two_nights(site, crawl, today):
    site.routes = {
        "/": page("/edited", "/flaky", "/missing", headers={"ETag": '"plain"'}),
        "/app.js": script(APP),
        "/api/edited": Reply(body="The first words"),
        "/api/flaky": in_turn(Reply(500), Reply(body='Some words <a href="/beyond">on</a>')),
        "/api/*": Reply(404, "Nothing is here"),
        "/beyond": page(),
        "/robots.txt": Reply(404),
        "*": shell(src="/app.js", ETag='"shell"', **{"Last-Modified": OLD}),
    }
    assert "JavaScript" not in crawl(render="auto").log
    assert crawl.dates == dict.fromkeys(["/", "/edited", "/flaky", "/beyond"])
    assert site.paths.count("/app.js") == 1

    site.routes |= {"/api/edited": Reply(body="The second words"), "/api/flaky": Reply(401, "Oops")}
    log = crawl(render="auto", cut_traps=False, exclude="/missing").log
    assert crawl.dates == {"/": None, "/edited": today, "/flaky": None, "/beyond": None}
    assert "the request failed this time (rendering)" in log
    assert [request.path for request in site.requests if request.status == 304] == ["/"]


def test_what_scripts_do_to_a_page(site, crawl, tmp_path):
    late = """
        setInterval(() => fetch("/poll?at=" + Date.now()), 50);
        alert("Hello");
        setTimeout(() => root.attachShadow({mode: "closed"}).innerHTML = "<a href=/found>Found</a>", 900);
        root.innerHTML = "Soon";"""
    reloads = """
        if (document.cookie.includes("seen")) root.innerHTML = "Seen"; else document.cookie = "seen=1";
        location.reload();"""
    scripted = {
        "/late": shell(late),
        "/routes": shell('history.replaceState(null, "", "/found"); root.innerHTML = "Moved"'),
        "/slash/": shell('history.replaceState(null, "", "/slash?page=1"); root.innerHTML = "Here"'),
        "/reloads": shell(reloads),
        "/hangs": shell("while (true);"),
        "/module": page(text="", body='<script type=module src="/latest/a.js"></script>'),
    }
    site.routes = scripted | {"/": page(*scripted), "/found": page(), "/slash?page=1": redirect("/slash/")}
    site.routes |= {
        "/latest/a.js": redirect("/2/a.js"),
        "/2/a.js": script('import "./b.js"'),
        "/2/b.js": script('fetch("/icons.svg").then(() => document.querySelector("main").append("Drawn"))'),
        "/icons.svg": Reply(body="<svg/>"),
    }
    crawl(f"-O{tmp_path}/items.jsonl", render="auto", timeout=5, cut_traps=False)
    assert crawl.listed == {"/", "/late", "/found", "/slash/", "/reloads", "/module"}
    assert reasons(tmp_path / "items.jsonl").items() >= {"/routes": "redirect", "/hangs": "rendering"}.items()
    assert sum(path.startswith("/poll") for path in site.paths) == 2
    assert [request.headers["Cookie"] for request in site.requests if request.path == "/reloads"][1] == "seen=1"


def test_a_server_that_sends_its_home_page_for_every_path(site, crawl):
    code = """if (location.pathname != "/") fetch("/api" + location.pathname)
        .then(answer => answer.text()).then(text => document.querySelector("main").innerHTML = text)"""
    site.routes = {
        "/robots.txt": Reply(404),
        "/api/a": Reply(body="Words of its own"),
        "/api/*": Reply(503),
        "*": page("/a", text="Words " * 50, body=f"<script>{code}</script>"),
    }
    assert "If scripts draw the site's pages" in crawl().log
    assert "Soft 404s may be listed" in crawl(render="auto").log
    assert crawl.listed == {"/", "/a"}
    assert sum(path.startswith("/api/sitemapbot") for path in site.paths) == 4


def test_the_browser_has_no_network_but_the_crawls(site, serve, crawl):
    cdn, unasked = serve(host="127.0.0.2"), socket.create_server(("127.0.0.1", 0))
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    closed = f"127.0.0.1:{unasked.getsockname()[1]}"
    code = f"""
        new WebSocket("ws://{closed}/");
        new EventSource("http://{closed}/");
        navigator.sendBeacon("http://{closed}/");
        navigator.serviceWorker.register("/service.js");
        const worker = text => URL.createObjectURL(new Blob([text]));
        new Worker(worker('new WebSocket("ws://{closed}/")'));
        new SharedWorker(worker('fetch("http://{closed}/")'));
        Object.assign(document.createElement("a"), {{href: "http://{closed}/", target: "_blank"}}).click();
        const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{udp.getsockname()[1]}"}}]}});
        peer.createDataChannel("");
        peer.setLocalDescription();
        for (const path of ["/private", "/logout", "/excluded", "/to-private", "/to-cdn", "{cdn.origin}/busy"])
            fetch(path).catch(() => {{}});
        fetch("/thing", {{method: "DELETE"}}).catch(() => {{}});
        fetch("{cdn.origin}/not-shared").then(() => fetch("/leak"), () => {{}});
        fetch("/api", {{method: "POST", body: document.cookie}});"""
    head = f"""<link rel=preconnect href="http://{closed}"><link rel=prefetch href="http://{closed}/">
        <script type=speculationrules>{{"prefetch": [{{"urls": ["http://{closed}/", "/private"]}}]}}</script>"""
    body = f"""<script src="{cdn.origin}/app.js"></script><img src=/photo><video src=/film></video>
        <iframe src="http://{closed}/"></iframe>"""
    cdn.routes = {"/app.js": script(code), "/busy": Reply(429), "*": Reply(headers={"Set-Cookie": "theirs=1"})}
    site.routes = {
        "/": page(text="Words " * 250, head=head, body=body, headers={"Set-Cookie": ["open=1", "shut=1; HttpOnly"]}),
        "/robots.txt": robots("User-agent: *\nDisallow: /private\nCrawl-delay: 0.5"),
        "/to-private": redirect("/private"),
        "/to-cdn": redirect(f"{cdn.origin}/moved"),
    }
    cookies = "127.0.0.1\tFALSE\t/\tFALSE\t0\tmine\t1\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t1"
    crawl(
        render="always",
        auth="me:secret",
        headers='{"X-Key": "secret"}',
        cookies=cookies,
        exclude="/excluded",
        list_private=True,
        from_sitemap=False,
        cut_traps=False,
    )

    with unasked, udp:
        assert select.select([unasked, udp], [], [], 0)[0] == []
    assert sorted(site.paths) == ["/", "/api", "/robots.txt", "/sitemap.xml", "/to-cdn", "/to-private"]
    assert sorted(cdn.paths) == ["/app.js", "/busy", "/moved", "/not-shared"]
    assert not any(request.headers[name] for request in cdn.requests for name in ("Authorization", "X-Key", "Cookie"))
    api = site.requests[site.paths.index("/api")]
    assert api.headers["Authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}"
    assert (api.headers["X-Key"], api.headers["Cookie"]) == ("secret", "mine=1; session=1; open=1; shut=1")
    assert api.body == b"mine=1; open=1"
    # The script asks the site for three things at once, which a busy machine can only make later.
    assert site.requests[-1].at - cdn.requests[cdn.paths.index("/app.js")].at >= 2 * 0.5


def test_every_request_of_a_page_goes_through_the_proxy(site, serve, crawl, proxies):
    proxy, cdn = proxies(), serve()
    cdn.routes = {"/app.js": script(APP)}
    site.routes = {"/": shell(src=f"{cdn.origin}/app.js"), "/api/": Reply(body="<a href=/on>On</a>"), "/on": page()}
    crawl(render="auto", cut_traps=False, proxy=proxy.url())
    assert crawl.listed == {"/", "/on"}
    assert set(proxy.asked) == {server.origin + path for server in (site, cdn) for path in server.paths}


def descendants(pid):
    rows = [line.split(None, 2) for line in subprocess.getoutput("ps -wwAo pid=,ppid=,args=").splitlines()]
    found = {pid: ""}
    while more := {int(row[0]): row[2] for row in rows if int(row[1]) in found and int(row[0]) not in found}:
        found |= more
    return found


def is_running(pid):
    return subprocess.getoutput(f"ps -o stat= -p {pid}").strip()[:1] not in ("", "Z")


def test_a_browser_that_dies_is_started_again_and_none_outlives_an_interrupt(site, crawl):
    killed = threading.Event()
    site.routes = {
        "/": shell('fetch("/began").then(() => root.innerHTML = "<a href=/hangs>On</a>")'),
        "/began": Reply(held_until=killed.is_set),
        "/hangs": shell('fetch("/hanging").then(() => { while (true); })'),
    }
    process = crawl.start(render="auto", timeout=600, cut_traps=False)
    wait_until(lambda: "/began" in site.paths, process)
    first = descendants(process.pid)
    os.kill(next(pid for pid, command in first.items() if "--remote-debugging-pipe" in command), signal.SIGKILL)
    killed.set()
    wait_until(lambda: "/hanging" in site.paths, process)
    second = descendants(process.pid)
    process.send_signal(signal.SIGINT)
    finished = finish(process)
    assert finished.code == 130, finished.log
    assert site.paths.count("/began") == 2
    assert any("--type=renderer" in command for command in second.values())
    assert not any(map(is_running, first | second))
