"""A failure names its cause in a line or two, and leaves the old sitemap alone."""

import re
import resource
import signal

import pytest

from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, robots

OLD = "the old sitemap"
LOGIN = page("/forgot", body="<input type=password>")


@pytest.fixture
def fails(crawl):
    crawl.output.write_text(OLD)

    def run(says, *flags, exits=1, **options):
        log = crawl(*flags, exits=exits, **options).log
        assert re.search(f"ERROR: .*{says}", log), log
        assert len([line for line in log.splitlines() if "INFO" not in line]) == 1
        assert [(path.name, path.read_text()) for path in crawl.output.parent.iterdir()] == [("sitemap.xml", OLD)]

    return run


@pytest.mark.parametrize(
    ("routes", "says"),
    [
        ({"/": Reply(401)}, "401.*auth=user:password"),
        ({"/": Reply(403)}, "403.*user_agent"),
        ({"/": Reply(403, headers={"cf-mitigated": "challenge"})}, "bot challenge"),
        ({"/": Reply(503, headers={"Retry-After": "600"})}, "503"),
        ({"/": Reply(404)}, "not found"),
        ({"/": Reply(body="%PDF", headers={"Content-Type": "application/pdf"})}, r"not HTML \(application/pdf\)"),
        ({"/": redirect("/login"), "/login": LOGIN, "/forgot": page()}, "login page.*Cookie"),
        ({"/": redirect("/a"), "/a": redirect("/")}, "loop"),
        ({"/": redirect("http://127.0.0.2:1/a&b")}, "scrapy crawl sitemap -a 'url=http://127.0.0.2:1/a&b'"),
        ({"/": page(head=NOINDEX)}, "noindex"),
        ({"/robots.txt": robots("User-agent: *\nDisallow: /")}, "robots.txt .line 2: Disallow: /.*robots=false"),
        ({"/robots.txt": Reply(500)}, "robots.txt answers HTTP 500"),
        ({"/robots.txt": robots("User-agent: *\nCrawl-delay: 86400")}, "Crawl-delay of 86400"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_the_site_answers(site, fails, routes, says):
    site.routes = routes
    fails(says)


def test_a_refused_connection(serve, fails):
    gone = serve()
    gone.stop()
    fails("connection refused", url=gone.origin)


def test_an_unknown_host(fails):
    fails("unknown host", "-s", "TWISTED_DNS_RESOLVER=tests.support.no_dns.Resolver", url="no-such-host.invalid")


def test_a_start_page_that_never_answers(site, fails):
    site.routes = {"/": page(delay=5)}
    fails("no answer in time", timeout=0.3, robots=False)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"max_page": 5}, "Did you mean max_pages"),
        ({"url": None}, "url is required"),
        ({"output": "/no/such/folder/sitemap.xml"}, "there is no folder"),
        ({"output": "/"}, "is not a file"),
        ({"state": "/dev/null/state"}, "Cannot keep state"),
    ],
)
def test_bad_options_are_refused_before_any_request(site, fails, options, says):
    fails(says, exits=2, **options)
    assert site.paths == []


@pytest.mark.parametrize(
    ("room", "says"), [(100_000, "Cannot use the store.*disk is not full"), (1_500_000, "The disk is full")]
)
def test_a_full_disk(site, fails, room, says):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    # Escaping makes the sitemap far larger than the store.
    site.routes = {"/": page(*numbered(160, "/" + "'" * 1900)), "/*": page()}
    fails(says, preexec_fn=limit_file_size)
