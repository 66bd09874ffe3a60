"""A server that pushes back is slowed down for, and loses no page."""

import json

from tests.support.extensions import fast_clock
from tests.support.pages import Reply, in_turn, numbered, page
from tests.support.server import held


def most_in_flight(site):
    return max(request.in_flight for request in site.requests)


def test_a_server_that_takes_three_at_once(site, crawl):
    served = held(page(delay=0.01), lambda: most_in_flight(site) > 3)
    site.routes = {"/": page(*numbered(200)), "/p/*": lambda request: Reply(429) if request.in_flight > 3 else served}
    crawl(*fast_clock(5))
    assert len(crawl.listed) == 201
    assert 0 < sum(request.status == 429 for request in site.requests) < 20


def test_concurrency_is_reached_and_never_passed(site, crawl):
    # The first answers let the pace rise. The delay leaves time for a sixth request to show itself.
    site.routes = {"/": page(*numbered(30)), "/p/*": held(page(delay=0.1), lambda: most_in_flight(site) >= 5)}
    site.routes |= dict.fromkeys(numbered(5), page())
    crawl(*fast_clock(1), concurrency=5)
    assert most_in_flight(site) == 5


def test_retry_after_pauses_the_whole_crawl(site, crawl):
    site.routes = {"/": page("/a", "/b"), "/a": in_turn(Reply(503, headers={"Retry-After": "2"}), page()), "/b": page()}
    crawl(concurrency=1)
    refusal = next(request for request in site.requests if request.status == 503)
    later = site.requests[site.requests.index(refusal) + 1 :]
    assert sorted(request.path for request in later) == ["/a", "/b"]
    assert min(request.at for request in later) - refusal.at >= 2


def test_a_long_outage_is_waited_out(site, crawl):
    def outage_after_ten(request):
        refusals = sum(earlier.status == 503 for earlier in site.requests)
        return Reply(503) if len(site.requests) > 10 and refusals < 6 else page(*numbered(20))

    site.routes = {"/": outage_after_ten, "/p/*": outage_after_ten}
    crawl(*fast_clock(20), concurrency=1)
    assert len(crawl.listed) == 21
    assert [request.status for request in site.requests if request.path == "/"] == [200, 503, 200]


def test_pages_that_always_refuse_do_not_stall_the_rest(site, crawl):
    site.routes = {"/": page(*numbered(3, "/down/"), *numbered(60)), "/down/*": Reply(503), "/p/*": page()}
    assert "3 server_error" in crawl(*fast_clock(10)).log
    assert len(crawl.listed) == 61


def test_throttling_behind_a_cached_start_page_is_waited_out(site, crawl):
    speed = 10

    def throttled_at_first(request):
        """For 16 s by the crawl's clock, and at least until it has found that the start page is served."""
        began = next(earlier.at for earlier in site.requests if earlier.path.startswith("/p/"))
        return page() if (request.at - began) * speed >= 16 and site.paths.count("/") > 1 else Reply(429)

    site.routes = {"/": page(*numbered(20)), "/p/*": throttled_at_first}
    crawl(*fast_clock(speed))
    assert len(crawl.listed) == 21


def test_a_site_that_refuses_everything_keeps_its_old_sitemap_and_the_next_run_resumes(site, crawl, tmp_path):
    def until_it_refuses(request):
        return Reply(503) if len(site.requests) > 12 else page(*numbered(30))

    site.routes = {"/": page(*numbered(5)), "/p/*": page()}
    crawl()
    old, result_file = crawl.output.read_bytes(), tmp_path / "result.json"

    site.routes = {"/": until_it_refuses, "/p/*": until_it_refuses}
    log = crawl(*fast_clock(100), f"-sSITEMAPBOT_RESULT_FILE={result_file}", exits=3).log
    result = json.loads(result_file.read_text())
    assert [(problem["code"], problem["option"]) for problem in result["problems"]] == [("site_refuses", "delay")]
    assert result["outcome"] == "held_back" and f"ERROR: {result['error']} [site_refuses]" in log
    assert crawl.output.read_bytes() == old
    assert 503 in [request.status for request in site.requests if request.path == "/"]
    served = {request.path for request in site.requests if request.status == 200} - {"/"}

    site.routes = {"/": page(*numbered(30)), "/p/*": page()}
    assert "Resuming" in crawl().log
    assert len(crawl.listed) == 31
    edited = served & set(numbered(5))  # these get a second fetch
    assert served and set(site.paths) & set(numbered(30)) == set(numbered(30)) - served | edited
