"""The macros that every page shares."""

import pytest

from sitemapbot.reports.display import in_words, templates, words

SITE = "https://example.com"


def shown(call: str, **values: str) -> str:
    page = templates("sitemapbot.web").from_string('{% import "shared/parts.html" as show %}{{ show.' + call + " }}")
    return page.render(site=SITE, **values)


@pytest.mark.parametrize(
    ("url", "text"),
    [
        (f"{SITE}/caf%C3%A9?a=1&b=2", "/café?a=1&amp;b=2"),
        (f"{SITE}.evil.test/a", f"{SITE}.evil.test/a"),
        ("/%D9%85%D9%86/%D9%86%D8%AD%D9%86", "/<bdi>من</bdi>/<bdi>نحن</bdi>"),
        ("/%3Cb%3E%D9%85", "/<bdi>&lt;b&gt;م</bdi>"),
        ("/%E2%80%AEfdp.exe", "/%E2%80%AEfdp.exe"),
    ],
)
def test_a_url_is_readable_and_stays_text(url, text):
    assert shown("url(it, site)", it=url) == f'<span class="url">{text}</span>'


def test_a_reason_is_words_and_leads_to_the_other_page():
    link = f'<a class="url" href="{SITE}/new" rel="noreferrer">/new</a>'
    html = shown('reason("redirect", "<301>", it, site, it)', it=f"{SITE}/new")
    assert html == f'<span class="reason">A redirect (&lt;301&gt;): {link}</span>'


@pytest.mark.parametrize(("time", "text"), [("2026-03-04T05:06:07Z", "2026-03-04 05:06 UTC"), ("2026-03-04",) * 2])
def test_a_time_names_its_zone(time, text):
    assert shown("time(it)", it=time) == f'<time datetime="{time}">{text}</time>'


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("was canonical", "Was left out: names another page as canonical"),
        ("not reached before max_pages", "Not reached before the crawl stopped"),
        ("Broken (6 not_found, 1 server_error)", "Broken (6: not found, 1: a server error)"),
        ("It stops at /a(robots) (server_error)", "It stops at /a(robots) (a server error)"),
        ("A run of 2026-01-02T03:04:05+00:00 ended", "A run of 2026-01-02 03:04 UTC ended"),
    ],
)
def test_stored_names_and_times_are_shown_in_words(stored, shown):
    assert words(in_words(stored)) == shown
