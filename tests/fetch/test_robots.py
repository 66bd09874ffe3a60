"""What a run does when something else is shown in place of robots.txt."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from scrapy.http import Response

from sitemapbot.errors import SitemapError
from sitemapbot.fetch.robots import LeadersMemory, fetch_robots
from sitemapbot.store.robots import SavedRobots, load_robots, save_robots
from sitemapbot.store.store import open_store
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect, robots, words_for

RULES = "User-agent: *\nDisallow: /private"
HTML = {"Content-Type": "text/html"}
CHALLENGE = Reply(503, "", {"cf-mitigated": "challenge"})
PROOF_OF_WORK = Reply(200, f"{NOINDEX}<script src=/pow.js></script>", HTML)
PAGE = Reply(200, "<!doctype html><p>Back soon", HTML)


@pytest.fixture
def store(offline):
    offline.routes = {"/": page()}
    offline.crawl()
    with closing(open_store(offline.options)) as opened:
        yield opened


def read(offline, store, reply):
    """Whether /private is forbidden, and whether it warned."""

    async def download(request):
        return Response(request.url, reply.status, reply.headers, reply.body.encode())

    warnings = []
    found = asyncio.run(fetch_robots(download, ORIGIN, {}, LeadersMemory(store, offline.options), warnings.append))
    return bool(found.forbids("/private")), bool(warnings)


@pytest.mark.on_both_databases
def test_the_last_rules_stand_in_until_the_site_gives_others(offline, store):
    assert read(offline, store, Reply(200, RULES, HTML)) == (True, False)
    for reply in (CHALLENGE, PROOF_OF_WORK, PAGE, Reply(403, "<h1>Blocked"), Reply(200, "Database error", HTML)):
        assert read(offline, store, reply) == (True, True)
    assert read(offline, store, Reply(404, "<h1>Not found", HTML)) == (False, False)
    assert read(offline, store, CHALLENGE) == (False, True)


@pytest.mark.parametrize("days", [None, 31])
def test_with_no_recent_rules_a_challenge_fails_and_a_page_means_none(offline, store, days):
    if days:
        save_robots(store.database, ORIGIN, SavedRobots(RULES, datetime.now(UTC) - timedelta(days=days)))
    assert read(offline, store, PAGE) == (False, False)
    with pytest.raises(SitemapError, match="bot challenge"):
        read(offline, store, PROOF_OF_WORK)


def test_the_rules_of_an_earlier_release_are_found_and_grow_no_younger(offline, store):
    then = datetime.now(UTC).replace(microsecond=0) - timedelta(days=29)
    store.runs.save_rules(1, offline.options, RULES)
    store.database.execute("UPDATE runs SET started = ?", then.isoformat())
    assert read(offline, store, CHALLENGE) == (True, True)
    store.database.execute("UPDATE runs SET started = ?", datetime.now(UTC).isoformat())
    assert load_robots(store.database, ORIGIN).read == then


def test_helpers_obey_the_same_rules(site, crawl):
    site.routes = {"/robots.txt": robots(RULES), "/": page()}
    crawl()

    def until_the_helper_has_landed(request):
        links = numbered(12) if site.paths.count("/") > 1 else [f"/wait/{words_for(request.path)}"]
        return page(*links, delay=0.1)

    site.routes = {"/robots.txt": Reply(403, headers=CHALLENGE.headers), "/p/*": redirect("/private", 302)}
    site.routes["/*"] = until_the_helper_has_landed
    log = crawl(workers=2, cut_traps=False).log
    assert "[robots_txt]" in log and "[worker]" not in log
    assert "/p/12" in site.paths and "/private" not in site.paths
