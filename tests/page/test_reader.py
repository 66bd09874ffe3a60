import json
from datetime import UTC, datetime

import pytest

from sitemapbot.judge.soft404 import MADE_UP_NAME, MissingPage
from sitemapbot.page.content import editable
from sitemapbot.page.digests import digest
from sitemapbot.page.facts import Mark
from sitemapbot.page.reader import Answer, Reader
from sitemapbot.urls.addresses import Site
from tests.support.pages import body_of

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)


def read(html="<p>Text", status=200, address="/page", selector=None, **headers):
    headers = {name.replace("_", "-"): v if isinstance(v, list) else [v] for name, v in headers.items()}
    return Reader(Site("https://example.com"), selector).read(Answer(address, status, headers, NOW, html))


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (200, None),
        (204, "status"),
        (206, "status"),
        (301, "status"),
        (401, "unauthorized"),
        (403, "forbidden"),
        (410, "not_found"),
        (429, "throttled"),
        (502, "server_error"),
    ],
)
def test_status(status, reason):
    assert read(status=status).reason == reason


@pytest.mark.parametrize(
    ("value", "noindex"),
    [
        ("NoIndex, follow", True),
        ("noindex nofollow", True),
        ("none", True),
        ("max-image-preview:none", False),
        ("max-snippet: 20, noindex", True),
        ("otherbot: noindex, none", False),
        ("otherbot: nofollow, googlebot: noindex", True),
        ("sitemapbot: none", True),
        ("noimageindex", False),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 PST", True),
        ("unavailable_after: 2020-01-01, noarchive", True),
        ("unavailable_after: 1 Jan 2020", True),
        ("unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT", False),
        ("unavailable_after: Tue, 25 Jun 2030 15:00:00 GMT, noindex", True),
        ("unavailable_after: soon", False),
    ],
)
def test_noindex_in_a_header_or_a_meta_element(value, noindex):
    assert (read(x_robots_tag=["noarchive", value]).reason == "noindex") is noindex
    assert (read(f'<body><meta name=ROBOTS content="{value}">').reason == "noindex") is noindex


@pytest.mark.parametrize(
    ("html", "headers", "target"),
    [
        ("<link rel='Canonical' href=a>", {}, "/a"),
        ("<noscript><img src=x></noscript><link rel=canonical href=/a>", {}, "/a"),
        ("<body><link rel=canonical href=/a>", {}, None),
        ("<link rel=canonical href=/a media=print>", {}, None),
        ("<link rel=canonical href=android-app://a>", {}, None),
        ("<link rel=canonical href=/a><link rel=canonical href=/b>", {}, None),
        ("<link rel=canonical href=/a>", {"link": "</a>; rel=canonical"}, "/a"),
        ("<link rel=canonical href=/a>", {"link": "</b>; rel=canonical"}, None),
        ("<p>", {"link": '</x>; title="a, <b>"; rel=next, </a,b>; rel="canonical"'}, "/a,b"),
    ],
)
def test_canonical(html, headers, target):
    assert read(html, **headers).target == target


@pytest.mark.parametrize(
    ("value", "target"),
    [("0;url=/a", "/a"), ("5, URL = '/a b'", "/a%20b"), ("0; /a", "/a"), ("30", None), ("9;url=/page#x", None)],
)
def test_refresh(value, target):
    for page in (read("Text", refresh=value), read(f'<meta http-equiv=Refresh content="{value}">Text')):
        assert (page.reason, page.target) == ("redirect" if target else None, target)


def test_links():
    page = read(
        """<base href=/b/><link rel=next href=2><link rel=stylesheet href=no><link rel=alternate hreflang=de href=de>
        <a href=a>a</a><a href=a rel=nofollow>a</a><a href=n rel="ugc,NOFOLLOW">n</a><a name=x></a>
        <area href=m><iframe src=i></iframe><noscript><a href=s></a></noscript><template><a href=no></a></template>"""
    )
    assert sorted(page.links) == ["/b/2", "/b/a", "/b/de", "/b/i", "/b/m", "/b/s"]
    assert (page.nofollow_links, page.alternates) == (["/b/n"], ["/b/de"])


def test_a_frameset():
    assert read("<frameset><frame src=a><noframes><a href=b>b</a></noframes></frameset>").links == ["/a", "/b"]


def test_a_title_is_one_printable_line():
    assert read("<title> A\n &amp; \x1b[31mB </title>").title == "A & [31mB"
    assert read("<svg><title>Icon</title></svg>").title == ""


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<title>Just a moment...</title>", "challenge"),
        ("<title>Just a moment of your time</title><script src=/_Incapsula_Resource></script>", None),
        ("<div>" * 5001, "too_large"),
        ("<ul><li>" * 5001, "too_large"),
        ("<table>" + "<tr><td><div>row" * 6000, None),
        ("<title>Checking your browser version</title>", None),
        ('<meta http-equiv=refresh content="1800;url=/logout">Text', None),
        ("<div>a</div>" * 20_000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_pages_that_are_not_content(html, reason):
    assert read(html).reason == reason


def test_a_script_shell():
    assert (
        read("<div id=app></div><noscript>Enable scripts</noscript><script src=a></script>").marks & Mark.SCRIPT_SHELL
    )
    assert not read("<a href=/a>a</a><script src=a></script>").marks & Mark.SCRIPT_SHELL


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    ("html", "date"),
    [
        (json_ld({"dateModified": "2024-01-02T23:30:00-05:00"}), "2024-01-03T04:30:00+00:00"),
        (json_ld({"dateModified": "2024-01-02T23:30:00"}), "2024-01-02"),
        (json_ld([{"@type": "WebSite", "dateModified": "2025-01-01"}, {"dateModified": "2024-01-02"}]), "2024-01-02"),
        (json_ld({"url": "https://example.com/other", "dateModified": "2024-01-02"}), None),
        (json_ld({"url": "https://example.com/page/", "dateModified": "2024-01-02"}), "2024-01-02"),
        (json_ld([{"dateModified": "2024-01-02"}, {"dateModified": "2024-03-04"}]), None),
        (json_ld({"comment": {"dateModified": "2024-01-02"}}), None),
        (json_ld({"dateModified": 5}), None),
        (json_ld({"dateModified": "2026-06-02"}), None),
        (json_ld({"dateModified": "2026-06-01T11:59:59Z"}), None),
        (json_ld({"dateModified": "0001-01-01T00:00:00+05:00"}), None),
        (json_ld({"dateModified": "01/02/2024"}), None),
        ('<script type="application/ld+json">' + "[" * 100_000 + "</script>", None),
        ('<meta property="og:updated_time" content="2024-01-02T10:00:00Z">', "2024-01-02T10:00:00+00:00"),
        ('<time itemprop="dateModified" datetime="2024-01-02">then</time>', "2024-01-02"),
        ('<p itemscope itemtype="https://schema.org/Comment"><meta itemprop=dateModified content=2024-01-02>', None),
        ('<time class="updated" datetime="2024-01-02">then</time>', "2024-01-02"),
    ],
    ids=lambda value: str(value)[-50:],
)
def test_the_date_that_a_page_declares(html, date):
    assert read(html).declared == date


@pytest.mark.parametrize(
    ("headers", "date"),
    [
        ({"last_modified": "Thu, 04 Mar 2021 10:00:00 GMT"}, "2021-03-04T10:00:00+00:00"),
        ({"last_modified": "Mon, 31 Dec 1990 10:00:00 GMT"}, None),
        ({"last_modified": "Thu, 04 Mar 2021 10:00:00 GMT", "date": "Thu, 04 Mar 2021 10:00:02 GMT"}, None),
        ({"last_modified": "Mon, 01 Jun 2026 11:00:00 GMT", "age": "3600"}, None),
    ],
)
def test_last_modified_is_a_date_and_a_validator_only_if_credible(headers, date):
    page = read(**headers)
    assert (page.declared, bool(page.last_modified)) == (date, bool(date))


@pytest.mark.parametrize(
    "template",
    [
        "<p>Text</p><script>{}</script><input value={}><select><option>{}</select>",
        "<header>{}</header><nav>{}</nav><p>Text</p><aside><a href=/{}>{}</a></aside><footer>{}</footer>",
        "<div>{}</div><main>Text<div class=related>{}</div></main>",
        "<div id=sidebar>{}</div><p>Text<img src=/a.png?v={}><a href=/a?utm_source={}>a</a><a href=#{}>b</a>",
        "<main><ol class=breadcrumb><li>{}</ol>Text</main>",
        "<p>Text<img src=/count?{} width=1 height=1>",
    ],
)
def test_what_is_not_main_content(template):
    one, other = read(template.replace("{}", "one")), read(template.replace("{}", "other"))
    assert one.fingerprint is not None
    assert (one.fingerprint, body_of(one)) == (other.fingerprint, body_of(other))


@pytest.mark.parametrize(
    "template",
    [
        "<form><p>Price {}</form>",
        "<article><header>{}</header></article>",
        "<div class=sidebar><h1>Title</h1>{}</div>",
        "<img src=/{}.png>",
        "<img src=/image?id={}>",
        "<img src='data:,' data-src=/{}.png>",
        "<iframe src=https://video.example/{}></iframe>",
        "<a href=/{}>next</a>",
        "<div style='background: url(/{}.jpg)'></div>",
        "<div data-photo=/{}.jpg></div>",
        "<p>Opens at {}:00",
        "<p>Call 555123456{}",
        "<img src=/images/" + "ab" * 16 + "{}.jpg>",
    ],
)
def test_what_is_main_content(template):
    one, other = read(template.replace("{}", "1")), read(template.replace("{}", "2"))
    assert one.fingerprint != other.fingerprint
    assert body_of(one) != body_of(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("at 10:15:02", "at 9:01:13"),
        ("in 0.012 seconds", "in 0.310 seconds"),
        ("1780000000.2", "1780086400"),
        ("9F86D081884C7D65", "2c26b46b68ffc68f"),
        ("dGhpcyBpcyBvbmUgdG9rZW4gb2YgdHdv", "YW5kIHRoaXMgaXMgdGhlIG90aGVyIG9u"),
    ],
)
def test_pages_that_differ_in_clocks_and_tokens_are_copies(one, other):
    assert read(f"<p>Served {one}").shape == read(f"<p>Served {other}").shape


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("<video src=v.mp4?key=a></video>", "<video src=v.mp4?key=b></video>"),
        ("<img src=t.php?id=4&PHPSESSID=a>", "<img src=t.php?id=4&PHPSESSID=b>"),
        (f"<a href=/get/{'a1' * 16}/f.zip>", f"<a href=/get/{'b2' * 16}/f.zip>"),
        (f"<iframe src=/map?t={'a1' * 16}></iframe>", f"<iframe src=/map?t={'b2' * 16}></iframe>"),
    ],
)
def test_tokens_in_urls_are_no_edit(one, other):
    assert body_of(read(f"<p>Served {one}")) == body_of(read(f"<p>Served {other}"))


@pytest.mark.parametrize("address", ["/a", "/contact", "/old/", "/item?id=4", "/caf%C3%A9"])
@pytest.mark.parametrize("message", ["We could not find a page. Please contact us.", "{} was not found."])
def test_a_not_found_page_is_the_same_at_any_address(message, address):
    made_up = read(message.format(f"/{MADE_UP_NAME}"), address=f"/{MADE_UP_NAME}")
    missing_page = MissingPage(made_up.fingerprint, made_up.shape)
    assert missing_page.is_shown_at(address, read(message.format(address), address=address))
    assert not missing_page.is_shown_at(address, read(f"{address} is here.", address=address))


def test_self_closed_elements_in_xhtml():
    page = read('<head><title/><script src="a.js"/></head><a href="/a"/>', content_type="application/xhtml+xml")
    assert page.links == ["/a"]


def test_a_shape_sets_aside_only_the_numbers_of_the_address():
    assert read("<p>Day 100", address="/day/100").shape == read("<p>Day 220", address="/day/220").shape
    assert read("<p>Day 100<p>51 mm", address="/day/100").shape != read("<p>Day 220<p>7 mm", address="/day/220").shape
    assert read("<p>Day 1", address="/1").shape != read("<p>Night 1", address="/1").shape


def test_an_aside_tells_pages_apart_but_its_counter_does_not():
    north, south, later = (read(f"<p>Office<aside>{text}</aside>") for text in ("North 1", "South 1", "North 2"))
    assert later.fingerprint == north.fingerprint != south.fingerprint
    assert editable(north.content) == editable(south.content)


@pytest.mark.parametrize(
    ("html", "signs_in"),
    [
        ("<form><input type=PASSWORD></form>", True),
        (f"<p>{'Members only. ' * 9}<form><input type=password><button>Enter</button></form>", True),
        (f"<p>{'Test a password. ' * 9}<input type=password>", False),
        ("<header><input type=password></header><p>Text", False),
    ],
)
def test_a_form_to_sign_in_with(html, signs_in):
    assert bool(read(html).marks & Mark.SIGN_IN) is signs_in


def test_the_content_selector():
    assert body_of(read("<p class=a>Same<p>One", selector=".a")) == body_of(
        read("<p class=a>Same<p>Two", selector=".a")
    )
    missed = read("<p>Text", selector=".a")
    assert (missed.marks & Mark.SELECTOR_MISSED, body_of(missed)) == (Mark.SELECTOR_MISSED, body_of(read("<p>Text")))


def test_only_a_page_that_differs_from_its_published_version_has_excerpts():
    def excerpts(html, published):
        page = Reader(Site("https://example.com")).read(Answer("/page", 200, {}, NOW, html, published=published))
        return [text for _, text in page.excerpts]

    published = digest(read("<p>Before").content)
    assert excerpts("<p>After", published) == ["After"]
    assert excerpts("<p>Before", published) == excerpts("<p>After", None) == []
