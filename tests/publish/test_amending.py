import random
from dataclasses import replace
from itertools import islice

import pytest

from sitemapbot.errors import HeldBackError, SitemapError
from sitemapbot.items import PageItem
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, numbered, page, with_etag

LONG_AGO = {"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}


def test_the_filter_sees_final_dates_of_pages_that_were_not_fetched_and_never_its_own(offline, ask, today):
    given = {}

    def last_filter(entries):
        for entry in entries:
            given[path := entry.loc.removeprefix(ORIGIN)] = entry.lastmod
            if path != "/edited":
                yield replace(entry, lastmod={"/dated": None, "/p/1": "2001-01-01"}.get(path, entry.lastmod))

    routes = {"/": page("/edited", "/dated", *numbered(30)), "/dated": page(headers=LONG_AGO), "/*": page()}
    offline.routes = {path: with_etag(route) for path, route in routes.items()}
    offline.crawl(last_filter=last_filter)
    offline.routes["/edited"] = page(text="Other words than before stand here now.")
    offline.crawl(last_filter=last_filter)
    given.clear()
    offline.crawl(last_filter=last_filter, revisit=7)
    assert len(offline.requests) < len(given) == 33
    assert (given["/edited"], given["/dated"], given["/p/1"]) == (today, "2021-03-04", None)
    assert {path: date for path, date in offline.dates.items() if date} == {"/p/1": "2001-01-01"}
    assert "(sitemap_filter)" in ask("why", f"{ORIGIN}/edited")
    assert "none (as sitemap_filter has it)" in ask("why", f"{ORIGIN}/dated")
    assert "(from sitemap_filter)" in ask("why", f"{ORIGIN}/p/1")

    offline.crawl()
    assert {path: date for path, date in offline.dates.items() if date} == {"/edited": today, "/dated": "2021-03-04"}


@pytest.mark.on_both_databases
def test_the_sitemap_holds_what_the_filter_yields_whatever_it_does(offline, ask):
    pages = numbered(12)
    offline.routes = {"/": page("/hidden", *pages), "/hidden": page(head=NOINDEX), "/*": page(headers=LONG_AGO)}
    for seed in range(3):
        chance, yielded = random.Random(seed), {}

        def last_filter(entries, chance=chance, yielded=yielded):
            for entry in islice(entries, chance.randint(8, 14)):
                other = ORIGIN + chance.choice([*pages, "/hidden", "/new", "/new?b=1"])
                made = [entry, replace(entry, lastmod="2002-02-02"), replace(entry, loc=other), PageItem(other)]
                for item in chance.sample(made, chance.randint(0, 2)):
                    yielded.setdefault(item.loc.removeprefix(ORIGIN), set()).add(item.lastmod)
                    yield item

        summary = offline.crawl(last_filter=last_filter, force=True, formats="xml html", images=True)
        assert offline.dates.keys() == yielded.keys() and summary.listed == len(yielded)
        assert all(date in yielded[path] for path, date in offline.dates.items())
        assert all(ask("why", ORIGIN + path, "--json")["listed"] == (path in yielded) for path in (*pages, "/new"))
        ask("diff"), ask("report", "--output", "-")
    offline.crawl(force=True)
    assert offline.dates.keys() == {"/", *pages}


def test_the_guard_comes_after_the_filter_and_knows_the_urls_that_it_gives(offline):
    offline.routes = {"/": page(*numbered(20)), "/*": page()}

    def with_a_slash(entries):
        return (replace(entry, loc=entry.loc.rstrip("/") + "/") for entry in entries)

    offline.crawl(last_filter=with_a_slash)
    published = offline.output.read_bytes()
    assert offline.crawl(last_filter=with_a_slash).changes == {"added": 0, "changed": 0, "removed": 0}
    assert offline.output.read_bytes() == published and not set(offline.date_requests) & offline.dates.keys()
    with pytest.raises(HeldBackError, match="would go"):
        offline.crawl(last_filter=lambda entries: islice(with_a_slash(entries), 3))
    assert offline.output.read_bytes() == published


@pytest.mark.parametrize(
    ("last_filter", "words"),
    [
        (lambda entries: None, "sitemap_filter raised TypeError"),
        (lambda entries: [{"loc": f"{ORIGIN}/"}], "must yield PageItems"),
        (lambda entries: [PageItem("https://example.org/")], "not on https://example.com. For that, set public_url"),
        (lambda entries: [PageItem(f"{ORIGIN}/{'a' * 3000}")], "over 2,047 characters"),
        (lambda entries: [PageItem(f"{ORIGIN}/", 1700000000)], "which is no date"),
        (lambda entries: [], "dropped"),
    ],
)
def test_a_filter_that_gives_no_usable_list_publishes_nothing(offline, last_filter, words):
    offline.routes = {"/": page()}
    with pytest.raises(SitemapError, match=words):
        offline.crawl(last_filter=last_filter)
    assert not offline.output.exists()
