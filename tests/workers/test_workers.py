"""Several processes on one crawl."""

import json
import os
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.crawls import Crawler, finish, wait_until
from tests.support.extensions import DROP_PAGE_3
from tests.support.pages import NOINDEX, Reply, canonical, in_turn, numbered, page, redirect, robots
from tests.support.server import held


def tree(pages, delay=0.0):
    """Eight links a page, with the odd redirect, copy, noindex and missing page."""

    def route(request):
        number = int(request.path.removeprefix("/p/").strip("/") or 0)
        links = [f"/p/{child}" for child in range(8 * number + 1, min(8 * number + 9, pages))]
        headers = {"ETag": f'"{number}"', "Last-Modified": f"Thu, {number % 28 + 1:02} Mar 2021 10:00:00 GMT"}
        odd_ones = {
            91: redirect("/p/1"),
            92: page(head=canonical(f"/p/{number - 90}")),
            93: page(head=NOINDEX),
            94: Reply(404),
        }
        return odd_ones.get(number % 100) or page(*links, headers=headers, delay=delay)

    return {"/": route, "/p/*": route}


def fetched_again(site):
    return sum(times - 1 for path, times in Counter(site.paths).items() if path.startswith("/p/"))


def children_of(process):
    return [int(pid) for pid in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def is_alive(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.fixture
def start_workers(crawl, postgres):
    """Each tells the site its number, in a header whose value is no part of the job."""
    started = []

    def start(count, *flags, **options):
        for _ in range(count):
            headers = json.dumps({"Sec-Worker": str(len(started))})
            started.append(
                crawl.start(
                    *flags, **{"state": postgres.url, "headers": headers, "timeout": 120} | options, keep_requests=True
                )
            )
        return started[-count:]

    yield start
    for process in started:
        process.kill()


def by_worker(site):
    return Counter(request.headers["Sec-Worker"] for request in list(site.requests) if request.path.startswith("/p/"))


def meeting(site, workers, text=""):
    """A robots.txt that waits for that many, so that the crawl cannot end while one is still starting."""
    return {"/robots.txt": replace(robots(text), held_until=lambda: site.paths.count("/robots.txt") >= workers)}


def slow_until(condition, routes):
    """So that the crawl lasts until the test has seen what it waits for, however busy the machine."""
    seen = threading.Event()

    def slowed(route):
        def answer(request):
            reply = route(request)
            reply = reply(request) if callable(reply) else reply
            if seen.is_set() or condition():
                seen.set()
            reply.delay = 0.01 if seen.is_set() else 0.2
            return reply

        return answer

    return {path: slowed(route) for path, route in routes.items()}


def shared(postgres, column, table):
    ((schema,),) = postgres.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'crew'")
    return postgres.sql(f'SELECT {column} FROM "{schema}".{table}')


def wait_for_beats(postgres, process, times=1):
    """Until each of two workers has renewed its lease, and so learnt the pace, that many times."""
    for _ in range(times):
        before = set(shared(postgres, "id, lease", "crew_workers"))
        wait_until(lambda old=before: len(set(shared(postgres, "id, lease", "crew_workers")) - old) == 2, process, 0.05)


def held_after(site, requests, until, routes):
    """So that the crawl cannot end before the test has acted."""
    route = routes["/p/*"]
    return routes | {"/p/*": lambda request: held(route, until) if len(site.requests) > requests else route}


def test_workers_on_postgres_outlive_their_leader_and_a_crash_of_the_database(
    site, crawl, postgres, start_workers, sitemapbot, tmp_path
):
    site.routes = tree(800)
    alone = Crawler(site, tmp_path / "alone")
    alone(forked=False)
    site.requests.clear()
    routes, has_crashed = slow_until(lambda: len(by_worker(site)) == 3, tree(800)), threading.Event()
    site.routes = held_after(site, 700, has_crashed.is_set, routes) | meeting(site, 2)
    (leader,) = start_workers(1, concurrency=6, fresh=True)
    wait_until(lambda: site.requests, leader)
    stranger = finish(*start_workers(1, concurrency=6, max_depth=1))
    assert stranger.code == 1 and "other options" in stranger.log
    others = start_workers(2, concurrency=6, fresh=True)
    wait_until(lambda: len(by_worker(site)) == 3 and len(site.requests) > 100, leader)
    site.routes["/"] = in_turn(*[Reply(502)] * 3, site.routes["/"])  # the first try to take over fails
    leader.kill()
    wait_until(lambda: len(site.requests) > 620, others[0])  # more than the first leader had queued
    postgres.crash()
    has_crashed.set()
    postgres.start()
    ends = list(map(finish, others))

    assert [end.code for end in ends] == [0, 0], ends
    assert sorted("Another worker has ended the run" in end.log for end in ends) == [False, True]
    assert any("Cannot take over yet" in end.log for end in ends)
    assert all("Waiting up to" in end.log and "hunter2" not in end.log for end in ends)
    assert crawl.output.read_bytes() == alone.output.read_bytes()
    assert max(request.in_flight for request in site.requests) <= 6
    assert fetched_again(site) <= 3 * 32  # at most what each worker held
    answer = json.loads(sitemapbot("why", f"{site.origin}/p/93", "--state", postgres.url, "--json").stdout)
    assert answer["reason"] == "noindex"


def test_a_crawl_delay_binds_all_workers_together(site, crawl, start_workers):
    def one_more_until_both_fetch(request):
        return page(*[f"/p/{int(request.path.removeprefix('/p/')) + 40}"] * (len(by_worker(site)) < 2))

    # More wait than one worker takes at once, for as long as the other needs to start.
    site.routes = {"/": page(*numbered(40)), "/p/*": one_more_until_both_fetch}
    site.routes |= meeting(site, 2, "User-agent: *\nCrawl-delay: 0.1")
    ends = list(map(finish, start_workers(2)))
    assert [end.code for end in ends] == [0, 0], ends
    assert len(by_worker(site)) == 2 and len(crawl.listed) == 1 + by_worker(site).total() > 40
    # No page is asked for before both have asked for robots.txt, and a busy machine can only make each one later.
    began = [request.at for request in site.requests if request.path == "/robots.txt"][1]
    moments = [request.at - began for request in site.requests if request.path.startswith("/p/")]
    assert [(place, moment) for place, moment in enumerate(moments) if moment < 0.1 * place] == []


def test_a_refusal_of_one_worker_pauses_the_other(site, postgres, start_workers):
    routes, refusals, both_know = slow_until(lambda: len(by_worker(site)) == 2, tree(200)), [], threading.Event()

    def refuse_once(request):
        if refusals:
            return held(routes["/p/*"], both_know.is_set)
        if len(by_worker(site)) < 2:
            return routes["/p/*"]
        refusals.append(request)
        return Reply(429, headers={"Retry-After": "4"})

    site.routes = routes | {"/p/*": refuse_once} | meeting(site, 2)
    workers = start_workers(2, concurrency=8)
    wait_until(lambda: refusals, workers[0])
    wait_until(lambda: json.loads(shared(postgres, "pace", "crew")[0][0])["paused_until"] > 0, workers[0], 0.05)
    wait_for_beats(postgres, workers[0])
    both_know.set()
    ends = list(map(finish, workers))
    assert [end.code for end in ends] == [0, 0], ends
    # Until both knew, answers were held. So the pause can have only what was in flight, however late the news came.
    assert sum(0 < request.at - refusals[0].at < 3.9 for request in site.requests) <= 8
    assert fetched_again(site) == 1


def test_a_new_run_does_not_fetch_what_an_interrupted_one_left_in_the_queue(site, crawl, postgres):
    interrupted, helper_is_ready = threading.Event(), threading.Event()
    site.routes = held_after(site, 15, interrupted.is_set, tree(400, delay=0.1))
    site.routes["/"] = page(*numbered(100))  # more than a worker takes at once
    process = crawl.start(state=postgres.url)
    wait_until(lambda: len(site.requests) > 15, process)
    process.send_signal(signal.SIGINT)
    interrupted.set()
    assert finish(process).code == 130
    assert (None,) in shared(postgres, "answer", "crew_tasks")

    # The leader is still reading it when the other process is ready to fetch.
    site.routes |= meeting(site, 2) | {"/sitemap.xml": Reply(404, held_until=helper_is_ready.is_set)}
    process = crawl.start(state=postgres.url, exclude="/p/", workers=2, from_sitemap=True, timeout=120)
    wait_until(lambda: "/sitemap.xml" in site.paths and site.paths.count("/") == 2, process)
    wait_for_beats(postgres, process, times=5)
    helper_is_ready.set()
    assert finish(process).code == 0
    assert crawl.listed == {"/"} and not by_worker(site)


def test_a_leader_that_dies_after_publishing_is_not_followed_by_a_second_run(site, serve, postgres, start_workers):
    key, indexnow = "0123456789abcdef", serve()
    indexnow.routes = {"/": Reply(delay=60)}
    flags = ["-s", f"SITEMAPBOT_INDEXNOW_ENDPOINT={indexnow.origin}/"]
    site.routes = {"/": page(), f"/{key}.txt": robots(key)}
    assert finish(*start_workers(1)).code == 0
    site.requests.clear()
    site.routes |= tree(90) | meeting(site, 2)
    (leader,) = start_workers(1, *flags, indexnow=key)
    wait_until(lambda: site.requests, leader)
    (other,) = start_workers(1, *flags, indexnow=key)
    wait_until(lambda: indexnow.requests, leader)
    leader.kill()
    end = finish(other)
    assert end.code == 0 and "Another worker has ended the run" in end.log and "Listed 90 pages" in end.log
    assert fetched_again(site) == 0 and len(indexnow.requests) == 1


def test_a_request_that_an_extension_drops_is_known_in_a_shared_crawl_too(site, crawl, postgres):
    site.routes = tree(6)
    assert "1 dropped: " in crawl(DROP_PAGE_3, state=postgres.url).log and "/p/3" not in crawl.listed


def test_workers_on_one_machine(site, crawl, tmp_path):
    site.routes = tree(200)
    alone = Crawler(site, tmp_path / "alone")
    alone()
    helpers = []
    site.routes = slow_until(lambda: helpers, tree(200)) | meeting(site, 2)
    process = crawl.start(
        "-O", tmp_path / "pages.jsonl", "-s", "USER_AGENT=mine", workers=3, concurrency=4, timeout=120
    )
    wait_until(lambda: site.paths.count("/robots.txt") == 3, process)
    helpers += children_of(process)
    assert finish(process).code == 0
    assert crawl.output.read_bytes() == alone.output.read_bytes()
    assert fetched_again(site) == 0 and max(request.in_flight for request in site.requests) <= 4
    assert {request.headers["User-Agent"] for request in site.requests} == {"mine"}
    assert len({json.loads(line)["loc"] for line in (tmp_path / "pages.jsonl").read_text().splitlines()}) == 200
    assert len(helpers) == 2 and not any(map(is_alive, helpers))
    assert sorted(path.suffix for path in crawl.state.iterdir()) == [".lock", ".sqlite"]

    del site.routes["/robots.txt"]
    crawl(workers=2, user_agent="mine", forked=False)
    assert {request.status for request in site.requests if request.path in ("/p/5", "/p/199")} == {304}
    assert crawl.output.read_bytes() == alone.output.read_bytes()


def test_helpers_die_with_their_parent_and_the_next_run_resumes(site, crawl):
    killed = threading.Event()
    site.routes = held_after(site, 100, killed.is_set, tree(150, delay=0.2)) | meeting(site, 2)
    process = crawl.start(workers=2, timeout=120)
    wait_until(lambda: site.paths.count("/robots.txt") == 2 and len(site.requests) > 30, process)
    (helper,) = children_of(process)
    process.kill()
    killed.set()
    finish(process)  # its standard error ends only when the helper has ended too
    assert not crawl.output.exists()
    site.routes = tree(150)
    assert "Resuming" in crawl(workers=2).log
    assert len(crawl.listed) == 146 and "/p/1" not in site.paths and not is_alive(helper)


def is_locked(path):
    with closing(sqlite3.connect(path, timeout=0.5)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def test_a_helper_that_freezes_with_the_queue_locked_is_ended(site, crawl):
    is_frozen = threading.Event()
    site.routes = held_after(site, 20, is_frozen.is_set, tree(80)) | meeting(site, 2)
    process = crawl.start(workers=2, timeout=120, forked=False)
    wait_until(lambda: site.paths.count("/robots.txt") == 2 and len(site.requests) > 20, process)
    (helper,), (queue,) = children_of(process), crawl.state.glob("*.crew")

    def steps_into_a_transaction():
        os.kill(helper, signal.SIGCONT)
        time.sleep(0.0001)
        os.kill(helper, signal.SIGSTOP)
        return is_locked(queue)

    wait_until(steps_into_a_transaction, process)
    is_frozen.set()
    end = finish(process)
    assert end.code == 0 and "It was frozen" in end.log, end.log
    assert len(crawl.listed) == 80 and not is_alive(helper)


def test_ctrl_c_while_the_helpers_start(site, crawl):
    interrupted = threading.Event()
    site.routes = held_after(site, 0, interrupted.is_set, tree(80))
    process = crawl.start(workers=2, preexec_fn=os.setsid)

    def is_importing():
        return any("pydantic" in Path(f"/proc/{pid}/maps").read_text() for pid in children_of(process) if is_own(pid))

    def is_own(pid):
        return "launch.child" in Path(f"/proc/{pid}/cmdline").read_text()

    wait_until(is_importing, process)
    (helper,) = children_of(process)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    interrupted.set()
    assert finish(process).code == 130 and not is_alive(helper)


def test_workers_revisit_a_share_and_widen_after_a_surprise(site, crawl):
    site.routes = {"/": page(*numbered(60)), "/p/*": page()}
    crawl(revisit=4)
    assert "by revisit" in crawl(revisit=4, workers=2).log
    assert len(crawl.listed) == 61
    assert len(site.requests) < 30
    site.routes["/p/*"] = page(head=NOINDEX)
    assert "60 of the 61" in crawl(revisit=4, workers=2, exits=3).log
