"""Documents, and a page for visitors."""

from tests.support.pages import Reply, page


def test_documents_are_known_by_their_headers_and_dated_by_them(site, crawl):
    def document(media_type, size=10, **headers):
        return Reply(body=bytes(size), headers={"Content-Type": media_type, **headers})

    site.routes = {
        "/": page("/big", "/a.docx", "/a.bin", "/hidden.pdf", "/missing.pdf"),
        "/big": document("application/pdf", 30_000_000, **{"Last-Modified": "4 Mar 2021 10:00:00 GMT"}),
        "/a.docx": document("application/octet-stream"),
        "/a.bin": document("application/octet-stream"),
        "/hidden.pdf": document("application/pdf", **{"X-Robots-Tag": "noindex"}),
    }
    crawl(documents=True)
    assert crawl.dates == {"/": None, "/big": "2021-03-04", "/a.docx": None}
    assert next(request.sent for request in site.requests if request.path == "/big") < 15_000_000
    site.routes["/big"] = document("application/pdf", **{"Last-Modified": "6 May 2022 10:00:00 GMT"})
    crawl(documents=True)
    assert crawl.dates["/big"] == "2022-05-06"


def test_a_latin_1_title_comes_out_right(site, sitemapbot):
    body = "<title>Promoções e Vídeos</title>".encode("latin-1")
    site.routes = {"/": Reply(body=body, headers={"Content-Type": "text/html; charset=ISO-8859-1"})}
    sitemapbot("crawl", site.origin, "--formats", "html", "--formats", "xml", "--url-priority", "depth")
    assert ">Promoções e Vídeos</a>" in (sitemapbot.folder / "sitemap.html").read_text(encoding="utf-8")
    assert "<priority>1.00<" in (sitemapbot.folder / "sitemap.xml").read_text()


def test_switching_documents_off_is_no_collapse(site, crawl):
    site.routes = {
        "/": page(*(f"/{n}.pdf" for n in range(12))),
        "/*": Reply(headers={"Content-Type": "application/pdf"}),
    }
    crawl(documents=True)
    assert len(crawl.listed) == 13
    crawl()
    assert crawl.listed == {"/"}


def test_a_handmade_page_is_replaced_only_by_overwrite(site, crawl):
    site.routes = {"/": page()}
    crawl.output.with_suffix(".html").write_text("mine")
    assert "overwrite=true" in crawl(formats="xml html", force=True, exits=2).log
    assert crawl.output.with_suffix(".html").read_text() == "mine"
    crawl(formats="xml html", overwrite=True)
    crawl(formats="xml html")
