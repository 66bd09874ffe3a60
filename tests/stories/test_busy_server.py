"""A server that pushes back is slowed down for, and loses no page."""

from tests.support.pages import Reply, in_turn, numbered, page


def test_a_server_that_takes_three_at_once(site, crawl):
    site.routes = {
        "/": page(*numbered(200)),
        "/p/*": lambda request: Reply(429) if request.in_flight > 3 else page(delay=0.03),
    }
    crawl()
    assert len(crawl.listed) == 201
    assert 0 < sum(request.status == 429 for request in site.requests) < 20


def test_concurrency_is_reached_and_never_passed(site, crawl):
    site.routes = {"/": page(*numbered(30)), "/p/*": page(delay=0.15)}
    crawl(concurrency=5)
    assert max(request.in_flight for request in site.requests) == 5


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
    crawl(concurrency=1)
    assert len(crawl.listed) == 21
    assert [request.status for request in site.requests if request.path == "/"] == [200, 503, 200]


def test_pages_that_always_refuse_do_not_stall_the_rest(site, crawl):
    site.routes = {"/": page(*numbered(3, "/down/"), *numbered(60)), "/down/*": Reply(503), "/p/*": page()}
    assert "3 server_error" in crawl().log
    assert len(crawl.listed) == 61


def test_throttling_behind_a_cached_start_page_is_waited_out(site, crawl):
    def throttled_at_first(request):
        began = next(earlier.at for earlier in site.requests if earlier.path.startswith("/p/"))
        return Reply(429) if request.at - began < 16 else page()

    site.routes = {"/": page(*numbered(20)), "/p/*": throttled_at_first}
    crawl()
    assert len(crawl.listed) == 21
