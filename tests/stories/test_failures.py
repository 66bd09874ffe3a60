"""A failure names its cause in a line or two, and leaves the old sitemap alone."""

import re

import pytest

from tests.support.extensions import fast_clock, small_disk
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, robots

OLD = "the old sitemap"
LOGIN = page("/forgot", body="<input type=password>")


@pytest.fixture
def fails(crawl):
    crawl.output.write_text(OLD)

    def run(code, says, *flags, exits=1, **options):
        log = crawl(*fast_clock(10), *flags, exits=exits, **options).log
        assert re.search(f"ERROR: .*{says}.* \\[{code}]$", log, re.M), log
        assert len([line for line in log.splitlines() if "INFO" not in line]) == 1
        assert [(path.name, path.read_text()) for path in crawl.output.parent.iterdir()] == [("sitemap.xml", OLD)]

    return run


@pytest.mark.parametrize(
    ("routes", "code", "says"),
    [
        ({"/": Reply(401)}, "start_page", "401.*auth=user:password"),
        ({"/": Reply(403)}, "start_page", "403.*user_agent"),
        ({"/": Reply(403, headers={"cf-mitigated": "challenge"})}, "start_page", "bot challenge"),
        ({"/": Reply(503, headers={"Retry-After": "600"})}, "start_page", "503"),
        ({"/": Reply(404)}, "start_page", "not found"),
        (
            {"/": Reply(body="%PDF", headers={"Content-Type": "application/pdf"})},
            "start_page",
            r"not HTML \(application/pdf\)",
        ),
        ({"/": redirect("/login"), "/login": LOGIN, "/forgot": page()}, "start_page", "login page.*Cookie"),
        ({"/": redirect("/a"), "/a": redirect("/")}, "start_page", "loop"),
        (
            {"/": redirect("http://127.0.0.2:1/a&b")},
            "other_site",
            "scrapy crawl sitemap -a 'url=http://127.0.0.2:1/a&b'",
        ),
        ({"/": page(head=NOINDEX)}, "nothing_listed", "noindex"),
        (
            {"/robots.txt": robots("User-agent: *\nDisallow: /")},
            "robots_txt",
            "robots.txt .line 2: Disallow: /.*robots=false",
        ),
        ({"/robots.txt": Reply(500)}, "robots_txt", "robots.txt answers HTTP 500"),
        ({"/robots.txt": robots("User-agent: *\nCrawl-delay: 86400")}, "robots_txt", "Crawl-delay of 86400"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_the_site_answers(site, fails, routes, code, says):
    site.routes = routes
    fails(code, says)


def test_a_refused_connection(serve, fails):
    gone = serve()
    gone.stop()
    fails("unreachable", "connection refused", url=gone.origin)


def test_an_unknown_host(fails):
    fails(
        "unreachable",
        "unknown host",
        "-s",
        "TWISTED_DNS_RESOLVER=tests.support.no_dns.Resolver",
        url="no-such-host.invalid",
    )


def test_a_start_page_that_never_answers(site, fails):
    site.routes = {"/": page(delay=5)}
    fails("unreachable", "no answer in time", timeout=0.3, robots=False)


@pytest.mark.parametrize(
    ("options", "code", "says"),
    [
        ({"max_page": 5}, "bad_option", "Did you mean max_pages"),
        ({"url": None}, "bad_option", "url is required"),
        ({"output": "/no/such/folder/sitemap.xml"}, "output", "there is no folder"),
        ({"output": "/"}, "output", "is not a file"),
        ({"state": "/dev/null/state"}, "store", "Cannot keep state"),
    ],
)
def test_bad_options_are_refused_before_any_request(site, fails, options, code, says):
    fails(code, says, exits=2, **options)
    assert site.paths == []


@pytest.mark.parametrize(
    ("room", "code", "says"),
    [(100_000, "store", "Cannot use the store.*disk is not full"), (8_000_000, "output", "The disk is full")],
)
def test_a_full_disk(site, fails, tmp_path, room, code, says):
    # The store's log grows with each commit, so with the time taken, up to 4 MB. Only the output is larger.
    (template := tmp_path / "large.html").write_text("{{ 'x' * 9000000 }}")
    site.routes = {"/": page(*numbered(30, "/" + "'" * 1900)), "/*": page()}
    fails(code, says, *small_disk(room), formats="xml html", html_template=template)
