import json
from datetime import UTC, datetime

import pytest

from sitemapbot.page import reader
from sitemapbot.page.extras import Wanted
from sitemapbot.page.reader import Answer, Reader
from sitemapbot.urls.addresses import Site
from tests.support.pages import body_of

LONG = "Plenty of words. " * 20


def read(html):
    answer = Answer("/page", 200, {}, datetime.now(UTC), html)
    return Reader(Site("https://example.com"), wanted=Wanted(images=True)).read(answer)


def shadow(inside, light=""):
    return f"<x-a><template shadowrootmode=open>{inside}</template>{light}</x-a>"


WAITING = "<!--$?--><template id=B:0></template><p>Loading<!--$-->more<!--/$--></p><!--$-->x<!--/$--><!--/$-->"


@pytest.mark.parametrize(
    "html",
    [
        f"<main>{WAITING}<p>Two</main><div hidden id=S:0><p>One</div>",
        f"<body>{WAITING}<div hidden id=S:0><main><template id=P:1></template><p>Two</main></div>"
        "<div hidden id=S:1><p>One</div>",
        "<main><template id=aB:f></template><p>Two</main><table hidden><tr id=aS:f><td>One</table>",
        "<main><template id=pl-0-1></template>Wait<!--pl-0-1--><p>Two</main><template id=0-1><p>One</template>",
        shadow(shadow("<main><p>One<p><slot></slot></main>", "Two")),
        shadow("<nav><slot name=n></slot></nav><main><p>One<p><slot>None</slot></main>", "Two<b slot=n>Menu</b>"),
        "<aside><p>One<p>Two",
        "<div><nav><nav></nav><p>One</div><p>Two",
        "<header><p>One<p>Two",
    ],
)
def test_the_content_is_what_a_browser_shows(html):
    assert body_of(read(html)) == body_of(read("<p>One<p>Two"))


def test_links_in_nested_shadow_roots_and_svg():
    html = shadow(shadow("<a href=/deep></a>"), "<a href=/light></a>") + "<svg><a xlink:href=/drawn /></svg>"
    assert sorted(read(html).links) == ["/deep", "/drawn", "/light"]


@pytest.mark.parametrize(
    "template",
    [
        "<main>Shop</main><div hidden id=chunk>{}</div>",
        "<main>Shop</main><template for=slot>{}</template>",
        "<header><h1>{}</h1></header><main>Shop</main>",
        "<main>Shop</main><main>{}</main>",
        f"<main>Shop</main><div>{LONG}{{}}</div>",
        f"<p>Club<div role=navigation><p>{LONG}{{}}",
        "<main>Cargando…</main><script>draw('{}')</script>",
        "<p>Our shop</p><div id=root></div><script src=/app.js></script>",
    ],
)
def test_pages_whose_content_was_not_found_are_not_the_same(template):
    one, other = read(template.replace("{}", "Kettles")), read(template.replace("{}", "Pans"))
    assert one.fingerprint is None or one.fingerprint != other.fingerprint
    assert body_of(one) == body_of(other)


@pytest.mark.parametrize(
    "script",
    [
        "location='/new'",
        '<!--\nwindow.location.href = "https:\\/\\/example.com\\/new"; // moved\n//-->',
        "document.location.assign(`new`)",
        "top.location.replace('/new' + location.search + window.location.hash);",
        "const url = '/new'; window.location.replace(url)",
        "setTimeout(function () { location.href = '/new' }, 3000)",
        "setTimeout(\"location.href='/new'\", 0)",
        "window.onload = () => { location = location.origin + '/new' }",
        "document.addEventListener('DOMContentLoaded', function(){ self.location='/new' })",
        "function go() { location = '/new' }</script><body onload='go()'><script>",
        "</script><body onload=\"location='/new'\"><script>",
    ],
)
def test_a_script_that_only_redirects(script):
    page = read(f"<script>{script}</script>Moved")
    assert (page.reason, page.target) == ("redirect", "/new")


@pytest.mark.parametrize(
    "script",
    [
        "if (screen.width < 600) location = '/m'",
        "old && (location = '/m')",
        "function go() { location = '/new' }",
        "document.addEventListener('click', () => location = '/new')",
        "setTimeout(() => location = '/expired', 1800000)",
        "setTimeout(() => location = '/expired', 30 * 60 * 1000)",
        "location = '/' + language",
        "// location = '/new'",
        "var location = '/new'",
        "location = '#top'",
        "location = '/logout'",
    ],
)
def test_a_script_that_may_not_redirect(script):
    assert read(f"<script>{script}</script>Here").reason is None


@pytest.mark.parametrize(
    ("seconds", "reason"), [("60", "redirect"), (".5", "redirect"), ("61", None), ("9" * 5000, None)]
)
def test_a_late_refresh_is_no_redirect(seconds, reason):
    assert read(f'<meta http-equiv=refresh content="{seconds}; url=/a">Text').reason == reason


@pytest.mark.parametrize(
    ("html", "images"),
    [
        ("<img src=/blank.gif data-id=4 data-anything=a.jpg>", ["/a.jpg"]),
        ("<img src=data:, data-x=/image?id=3>", ["/image?id=3"]),
        ("<img src=/grey.png data-x=/a.jpg><img src=/grey.png data-x=/b.jpg>", ["/a.jpg", "/b.jpg"]),
        ("<img data-x='/s.jpg 400w, /l.jpg 800w'>", ["/l.jpg"]),
        ("<img src=/a.jpg data-link=/post/ data-caption='See b.jpg'>", ["/a.jpg"]),
        ("<img src=/a.jpg data-zoom=/large.jpg>", ["/a.jpg", "/large.jpg"]),
    ],
)
def test_a_lazy_image_is_known_by_its_value(html, images):
    assert json.loads(read(html).extras)["images"] == images


def test_lazy_images_tell_pages_apart():
    assert body_of(read("<img src=/blank.gif data-x=/a.jpg>")) != body_of(read("<img src=/blank.gif data-x=/b.jpg>"))


def test_a_panic_in_reading_is_the_pages_failure(monkeypatch):
    def panic(_):
        raise BaseException("index out of range")

    monkeypatch.setattr(reader, "parse", panic)
    assert read("<p>").reason == "connection"
