import random
import re

import pytest

from sitemapbot.urls.addresses import Site, may_become

BASE = "https://example.com/dir/page?x=1"


@pytest.mark.parametrize(
    ("href", "address"),
    [
        ("other#part", "/dir/other"),
        ("?y=2", "/dir/page?y=2"),
        ("..\\up/./x", "/up/x"),
        (" /a\n/b\t", "/a/b"),
        ("/Case/?b=2&a=1", "/Case/?b=2&a=1"),
        ("/%c3%a9?%c3%a9", "/%C3%A9?%C3%A9"),
        ("/é", "/%C3%A9"),
        ("/50%?a[]=|", "/50%25?a%5B%5D=%7C"),
        ("/a%2Fb+c", "/a%2Fb+c"),
        ("http://WWW.example.com:80/a", "/a"),
        ("https://user:pass@example.com/a", "/a"),
        ("https://user:pass@other.example/a", "https://other.example/a"),
        ("https://example.com:8443/a", "https://example.com:8443/a"),
        ("https://shop.example.com", "https://shop.example.com/"),
        ("https://example.com@evil.example/", "https://evil.example/"),
        ("https://public.example/a", "/a"),
        ("/a?UTM_Source=x&id=1&fbclid=y", "/a?id=1"),
        ("/a?redirect_to=%2Fb", "/a"),
        ("/a;jsessionid=F00?b", "/a?b"),
        ("/a?sid=" + "f" * 32, "/a"),
        ("/a?sid=12&next=40", "/a?sid=12&next=40"),
        ("/login?next=/account", "/login"),
        ("/a?sort=up&f[size]=9&filter_x=1&sorted=1", "/a?sorted=1"),
        ("mailto:a@example.com", None),
        ("ftp://example.com/", None),
        ("http://[x", None),
    ],
)
def test_address(href, address):
    site = Site("https://example.com", "https://public.example", ["sort", "f[size]", "filter_*"])
    assert site.address(href, BASE) == address


def test_a_query_is_escaped_in_the_pages_own_encoding():
    assert Site("https://example.com").address("/ã?q=ã€ж", BASE, "cp1252") == "/%C3%A3?q=%E3%80%26%231078%3B"


@pytest.mark.parametrize(
    ("landing", "allowed"),
    [("https://www.example.com:8443", True), ("https://blog.example.com", False), ("http://example.org", False)],
)
def test_where_a_start_url_may_land(landing, allowed):
    assert may_become("http://example.com", landing) is allowed


PIECES = [*"//..??&&==##%%;:@ \\\t[]|^'\"<>{}`+aZ9é収", "%2f", "%2E", "%zz", "utm_source=x", ";jsessionid=1"]
STARTS = ["", "", "/", "//", "http:", "https:", "https://example.com/", "http://www.example.com", "./"]
FIT_FOR_A_SITEMAP = re.compile(r"/(?:[A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-F]{2})*")


def random_hrefs(seed):
    chance = random.Random(seed)
    return [chance.choice(STARTS) + "".join(chance.choices(PIECES, k=chance.randrange(9))) for _ in range(3000)]


@pytest.mark.parametrize("seed", range(5))
def test_any_link_gives_an_address_that_is_valid_and_stable(seed):
    site = Site("https://example.com")
    addresses = [address for href in random_hrefs(seed) if (address := site.address(href, BASE) or "").startswith("/")]
    assert len(addresses) > 1000
    for address in addresses:
        assert FIT_FOR_A_SITEMAP.fullmatch(address)
        assert site.address(site.url(address)) == address


@pytest.mark.parametrize("seed", range(3))
def test_the_link_cache_never_changes_a_result(seed):
    site, hrefs = Site("https://example.com"), random_hrefs(seed)[:1000]
    for base in (BASE, "https://example.com/dir/b", "https://example.com/", "http://other.example/dir/?a/b"):
        for encoding in ("utf-8", "cp1252"):
            address_of = site.resolver(base, encoding)
            assert [address_of(href) for href in hrefs] == [site.address(href, base, encoding) for href in hrefs]
