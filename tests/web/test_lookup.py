"""Each button lists the page that it is offered for. `test_page.py` presses some in a browser."""

import pytest

from sitemapbot.errors import OptionsError
from sitemapbot.web.downloads import Downloads
from sitemapbot.web.lookup import look_up
from sitemapbot.web.requests import options_from
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, canonical, page

SAME = page(text="The very same words, on two pages.")
LINKS = "/a", "/a,/copy", "/hidden", "/file.pdf", "/data.json", "/blog/1", "/theirs"
ROUTES = {
    "/": page(*LINKS, body='<a href="/shy" rel="nofollow">shy</a>'),
    **dict.fromkeys(["/a", "/a,/copy"], SAME),
    "/hidden": page(head=NOINDEX),
    "/file.pdf": Reply(headers={"Content-Type": "application/pdf"}),
    "/data.json": Reply(headers={"Content-Type": "application/json"}),
    "/theirs": page(head=canonical("https://live.example/theirs")),
    "/blog/1": page("/blog/2"),
    "/blog/2": page("/blog/3"),
    "/blog/3": page(),
    "/shy": page(),
    "/orphan*": page(),
}


def verdict(offline, tmp_path, typed, **options):
    offline.routes = ROUTES
    offline.crawl(force=True, **options)
    downloads = Downloads(tmp_path, offline.options)
    downloads.options = offline.options
    downloads.sitemap.parent.rmdir()
    return look_up(downloads, typed, 100)


@pytest.mark.parametrize(
    ("path", "options", "says"),
    [
        ("/a,/copy", {}, "a duplicate of another page"),
        ("/orphan", {}, "No page that was read links to it"),
        ("/orphan/نسخة?id=1,2", {"start_urls": "/shy"}, "“Also start from”"),
        ("/shy", {}, "“Nofollow links: on”"),
        ("/theirs", {}, "“Live address of a copy”"),
        ("/blog/1", {"unlisted": "/blog/"}, "“Follow, but do not list”"),
        ("/blog/3", {"exclude": "/blog/"}, "“Skip these paths”"),
        ("/a", {"include": "/blog/"}, "“Only these paths”"),
        ("/blog/2", {"max_depth": 1}, "The reason: deeper than the crawl's limit"),
        ("/blog/3", {"max_depth": 1}, "It may be deeper than the crawl's limit"),
        ("/blog/3", {"max_pages": 2}, "“Most pages”"),
    ],
)
def test_the_button_lists_the_page(offline, tmp_path, path, options, says):
    found = verdict(offline, tmp_path, path, **options)
    assert not found.listed and says in found.message and "_" not in found.message
    [fix] = found.fixes
    value = {"set": fix.value, "add": f"{options.get(fix.option, '')} {fix.value}", "remove": ""}[fix.change]
    assert verdict(offline, tmp_path, path, **options | {fix.option: value}).listed


def test_a_further_start_page_cannot_stand_in_for_the_address(tmp_path):
    with pytest.raises(OptionsError, match="url: is required"):
        options_from({"start_urls": [str(tmp_path)], "public_url": ORIGIN}, 100)


def test_no_button_is_offered_that_would_not_help(offline, tmp_path):
    for typed, says in {"/hidden": "Remove noindex", "data.json": "not HTML"}.items():
        found = verdict(offline, tmp_path, typed)
        assert (found.fixes, says in found.message) == ([], True)
    assert verdict(offline, tmp_path, "other.example/a").url == "https://other.example/a"
    assert [fix.option for fix in verdict(offline, tmp_path, "/file.pdf").fixes] == ["documents"]


@pytest.mark.parametrize(
    ("served", "formats", "name"),
    [
        (f"{ORIGIN}/maps/%D8%AE%20a.xml?v=2", "xml", "خ a.xml"),
        ("/sitemap", "xml html", "sitemap"),
        ("/maps/", "xml", "sitemap.xml"),
        ("/urls.txt", "txt", "urls.txt"),
        *((path, "xml", None) for path in ("/..%2Fa.xml", "/a%00", "/%(host)s", "/events", "/report.xml", "/a.html")),
        ("/site.xml", "txt", None),
        ("/" + "a" * 300, "xml", None),
    ],
)
def test_the_file_has_the_name_that_it_is_served_under(tmp_path, served, formats, name):
    body = {"url": ORIGIN, "sitemap_url": served, "formats": formats}
    if name is None:
        with pytest.raises(OptionsError, match="must end in a name for the file"):
            options_from(body, 100)
    else:
        downloads = Downloads(tmp_path, options_from(body, 100))
        assert downloads.sitemap == tmp_path / "www" / name
        assert downloads.options.sitemap_url == served + name * served.endswith("/")
