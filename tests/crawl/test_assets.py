import pytest

from tests.support.offline import ORIGIN
from tests.support.pages import Reply, numbered, page, redirect

FILE = Reply(206, "x", {"Content-Type": "application/octet-stream"})


def broken(ask):
    rows = ask("report", "--json")["broken_links"]
    return {row["url"].removeprefix(ORIGIN): [url.removeprefix(ORIGIN) for url in row["linked_from"]] for row in rows}


@pytest.mark.on_both_databases
def test_missing_files_are_broken_links_after_a_304_too(offline, ask, monkeypatch):
    monkeypatch.setattr("sitemapbot.crawl.assets._AT_ONCE", 3)
    head = '<link rel="stylesheet" href="/a.css"><link rel="preconnect" href="/no"><script src="/gone.js"></script>'
    body = """<img src="/moved.png" srcset="/a,1.png 1x, /gone,2.png 2x"><img src="data:," data-src="/lazy.jpg">
        <img src=""><img src="/app.png"><img src="/closed/a.png"><img src="https://other.example/a.png">
        <video poster="/loop.png"></video><svg><use href="#icon"/></svg><iframe src="/b"></iframe><embed src="/b">"""
    offline.routes = {
        "/": page("/gone.zip", head=head, body=body, headers={"ETag": "1"}),
        "/b": page(head=head, headers={"ETag": "1"}),
        "/a*": FILE,
        "/app.png": page(),
        "/moved.png": redirect("/gone.zip"),
        "/loop.png": redirect("/loop.png"),
    }
    missing = {address: ["/"] for address in "/gone.zip /gone,2.png /lazy.jpg /moved.png /loop.png /app.png".split()}
    offline.crawl()
    assert (offline.paths, broken(ask)) == (["/", "/b"], {})
    for status in (200, 304):
        offline.crawl(check_assets=True, robots="User-agent: *\nDisallow: /closed/")
        assert (offline.requests[0].status, offline.listed) == (status, {"/", "/b"})
        assert broken(ask) == missing | {"/gone.js": ["/", "/b"]}
        assert sorted(offline.paths) == sorted({"/", "/b", "/a.css", "/a,1.png", "/gone.js", *missing})
    assert (offline.reasons["/closed/a.png"], offline.reasons["/a.css"]) == ("robots", "asset")


def test_failing_files_do_not_hold_the_sitemap_back_and_include_does_not_hide_them(offline, ask):
    images = numbered(30, "/img/")
    offline.routes = {"/": page(body="".join(f'<img src="{image}">' for image in images)), "/img/*": Reply(500)}
    offline.routes |= dict.fromkeys(images[:12], Reply(403))
    offline.crawl(check_assets=True, include="/$", max_depth=0)
    assert "failed_urls" not in {problem.code for problem in offline.result.problems}
    assert (offline.listed, set(broken(ask))) == ({"/"}, set(images))


def test_one_missing_document_among_many(offline, ask):
    documents = [f"/files/{number}.pdf" for number in range(200)]
    pdf = Reply(200, "x", {"Content-Type": "application/pdf"})
    offline.routes = {"/": page(*documents), "/files/*": pdf, "/files/77.pdf": Reply(404)}
    offline.crawl(check_assets=True)
    assert broken(ask) == {"/files/77.pdf": ["/"]}
    assert sorted(offline.paths) == sorted(["/", *documents])


@pytest.mark.parametrize("template", [None, "{% for l in sections[''] %}<a href='{{ l.url }}'>x</a>{% endfor %}"])
def test_our_own_html_sitemap_keeps_no_page_listed(offline, tmp_path, template):
    options = {"formats": "xml html"}
    if template:
        (tmp_path / "own.html").write_text(template)
        options["html_template"] = tmp_path / "own.html"
    offline.routes = {"/": page("/a", "/b", "/sitemap.html"), "/a": page(), "/b": page()}
    offline.crawl(**options)
    html = offline.output.with_suffix(".html").read_text()
    served = html + "<script src=/cdn.js></script>" if template else html.rpartition("<!--")[0]
    offline.routes |= {"/": page("/a", "/sitemap.html"), "/sitemap.html": Reply(200, served)}
    offline.crawl(**options)
    assert "/b" in html and offline.listed - {"/sitemap.html"} == {"/", "/a"}
