import pytest

from sitemapbot.urls.robots_txt import Patterns, Robots


@pytest.mark.parametrize(
    ("text", "address", "line"),
    [
        ("User-agent: *\nDisallow: /a", "/ab", "line 2: Disallow: /a"),
        ("User-agent: *\nDisallow: /\nDisallow: /a # why\n", "/a", "line 3: Disallow: /a"),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", None),
        ("User-agent: *\nDisallow:", "/a", None),
        ("User-agent: *\nDisallow: /*.php$", "/a.php", "line 2: Disallow: /*.php$"),
        ("User-agent: *\nDisallow: /*.php$", "/a.php?x", None),
        ("User-agent: *\nDisallow: /é", "/%C3%A9", "line 2: Disallow: /é"),
        ("User-agent: *\nDisallow: /b", "//a/b", None),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", "/", "line 2: Disallow: /"),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", "/index.html", None),
        ("User-agent: sitemap\nDisallow: /", "/", None),
        ("User-agent: sitemapbot-news\nDisallow: /", "/", None),
        ("User-agent: *\nDisallow: /\n\nUser-agent: SitemapBot/1.0\nDisallow:", "/", None),
        ("User-agent: a\n\nUser-agent: sitemapbot\nUser-agent: b\nDisallow: /", "/", "line 5: Disallow: /"),
        (
            "user-agent:*\rdisallow:/a\ruser-agent:b\rdisallow:/\ruser-agent:*\rdisallow:/c",
            "/c",
            "line 6: Disallow: /c",
        ),
        ("  User-agent : *\r\n\tDisallow :\t/a  \r\n", "/a", "line 2: Disallow: /a"),
        ("User-agent: *\nDiasllow: /a", "/a", "line 2: Disallow: /a"),
        ("useragent *\n\nDisallaw /a:b", "/a:b", "line 3: Disallow: /a:b"),
        ("User-agent: *\nUnknown: 1\nUser-agent: b\nDisallow: /", "/", "line 4: Disallow: /"),
        ("Disallow: /", "/", None),
        ("<html><body>Not found</body></html>", "/", None),
    ],
)
def test_which_line_forbids(text, address, line):
    assert Robots(text).forbids(address) == line


@pytest.mark.parametrize(
    ("rules", "address", "is_forbidden"),
    [
        ("Disallow: /*?\nAllow: /abc", "/abc?x", False),
        ("Allow: /a?b\nDisallow: /a*bc", "/a?bc", True),
        ("Allow: /%61\nDisallow: /ab", "/ab", True),
        ("Disallow: /*?", "/what%3F", False),
        ("Disallow: /*%3f", "/what%3F", True),
        ("Disallow: /*%3F", "/what?a", False),
        ("Disallow: /*sort=", "/a?to=sort%3D1", False),
        ("Disallow: /caf%E9", "/caf%E8", False),
        ("Disallow: /caf%e9", "/caf%E9", True),
        ("Disallow: /baz", "/%62%61%7A", True),
        ("Disallow: /a/b", "/a%2Fb", False),
        ("Disallow: /a?b=https://c.d", "/a?b=https%3A%2F%2Fc.d", True),
        ("Disallow: /a$", "/a$b", False),
        ("Disallow: /a-%24", "/a-$", True),
        ("Disallow: /a-%2A", "/a-*", True),
        ("Disallow: /a\u2028b", "/a", False),
    ],
)
def test_rank_and_escapes_follow_the_rfc(rules, address, is_forbidden):
    assert bool(Robots(f"User-agent: *\n{rules}").forbids(address)) is is_forbidden


def test_googlebot_has_its_own_group_or_else_everyones():
    robots = Robots("User-agent: Googlebot\nDisallow: /a\nUser-agent: Googlebot-Image\nDisallow: /")
    assert (robots.forbids("/a"), robots.forbids_googlebot("/a")) == (None, "line 2: Disallow: /a")
    assert robots.googlebot_has_other_rules and not robots.forbids_googlebot("/b")
    robots = Robots("User-agent: *\nDisallow: /a")
    assert robots.forbids_googlebot("/a") and not robots.googlebot_has_other_rules


def test_crawl_delay_is_our_groups_and_sitemaps_are_everyones():
    robots = Robots("User-agent: a\nCrawl-delay: 9\nSitemap: https://e.com/s.xml\nUser-agent: *\nCrawl-delay: 1.5")
    assert (robots.crawl_delay, robots.sitemaps) == (1.5, ["https://e.com/s.xml"])


def test_a_rule_after_500_kib_still_holds():
    assert Robots("User-agent: *\n" + "# padding\n" * 60_000 + "Disallow: /late").forbids("/late")


@pytest.mark.parametrize(
    ("address", "pattern"), [("/tag/a", "/tag/"), ("/s?a=1&sort=up", "*sort="), ("/x", "/x$"), ("/xy", None)]
)
def test_patterns(address, pattern):
    assert Patterns(["/tag/", "*sort=", "/x$"]).match(address) == pattern
