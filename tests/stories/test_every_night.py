"""The same command runs unattended, and is sometimes stopped."""

import random
import signal
import time

import pytest

from tests.support.crawls import Crawler, finish, wait_until
from tests.support.pages import NOINDEX, Reply, numbered, page

IN_2021 = "Thu, 04 Mar 2021 10:00:00 GMT"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_recrawl_sends_validators_and_gives_the_same_bytes(site, crawl):
    def by_date(request):
        unchanged = request.headers["If-Modified-Since"] == IN_2021
        return Reply(304) if unchanged else page("/b", headers={"Last-Modified": IN_2021})

    site.routes = {"/": page("/a", headers={"ETag": 'W/"1"'}), "/a": by_date, "/b": page()}
    crawl()
    first = crawl.output.read_bytes()
    crawl(forked=False)
    assert [request.path for request in site.requests if request.status == 304] == ["/", "/a"]
    assert crawl.output.read_bytes() == first


def test_a_collapse_exits_3(site, crawl):
    site.routes = {"/": page(*numbered(20)), "/p/*": page()}
    crawl()
    site.routes["/p/*"] = page(head=NOINDEX)
    assert "20 of the 21 URLs" in crawl(exits=3).log
    assert len(crawl.listed) == 21


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_publishes_nothing_and_the_next_run_resumes(site, crawl, stop):
    site.routes = {"/": page(*numbered(100)), "/p/*": page(delay=0.1)}
    process = crawl.start()
    wait_until(lambda: len(site.requests) >= 30, process)
    process.send_signal(stop)
    assert (finish(process).code, crawl.output.exists()) == (130, False)
    fetched = set(site.paths)
    assert "Resuming" in crawl().log
    assert len(crawl.listed) == 101
    assert not fetched & set(site.paths) & set(numbered(100))


@pytest.mark.parametrize("waiting_for", ["/robots.txt", "/a"])
def test_a_signal_ends_a_long_pause(site, crawl, waiting_for):
    site.routes = {"/": page("/a"), waiting_for: Reply(429, headers={"Retry-After": "120"})}
    process = crawl.start()
    wait_until(lambda: waiting_for in site.paths, process)
    process.send_signal(signal.SIGINT)
    assert (finish(process).code, site.paths.count(waiting_for)) == (130, 1)


def test_a_second_run_at_the_same_time_is_refused(site, crawl):
    site.routes = {"/": page("/a"), "/a": Reply(429, headers={"Retry-After": "120"})}
    first = crawl.start()
    try:
        wait_until(lambda: "/a" in site.paths, first)
        assert "Another run is already crawling this site" in crawl(exits=1).log
    finally:
        first.kill()
        first.communicate()


def edition(number):
    """Each edition has more pages, and edits every fifth."""
    edited = page(text=None, body=f"Edition {number}", headers={"Last-Modified": f"1 Jan {2020 + number} 00:00 GMT"})
    pages = numbered(60 + 10 * number)
    return {"/": page(outside="".join(f"<a href={path}>" for path in pages)), "/p/*": page(delay=0.06)} | dict.fromkeys(
        pages[::5], edited
    )


def test_killed_at_random_moments(site, tmp_path):
    """Twelve kills: half while crawling, half while files are staged or renamed."""
    chance = random.Random(0)
    killed, unbroken = Crawler(site, tmp_path / "killed"), Crawler(site, tmp_path / "unbroken")
    folder, kills = killed.output.parent, 0

    def staged():
        return {path.name for path in folder.iterdir() if path.name.startswith(".")}

    site.routes = edition(0)
    killed(urls_per_file=2)
    unbroken(urls_per_file=2)
    for number in (1, 2):
        site.routes, old_index = edition(number), killed.output.read_bytes()
        for publishing in (False, False, False, True, True, True):
            left_over, requests, parts = staged(), chance.randint(1, 25), chance.randint(1, 30)
            process = killed.start(urls_per_file=2)
            if publishing:
                wait_until(lambda before=left_over, parts=parts: len(staged() - before) >= parts, process, 0.001)
            else:
                wait_until(lambda requests=requests: len(site.requests) >= requests, process)
            time.sleep(chance.random() * 0.01)
            process.kill()
            kills += finish(process).code == -signal.SIGKILL
            assert "/" in killed.listed  # reads every part that the index names
            assert publishing or killed.output.read_bytes() == old_index
        killed(urls_per_file=2)
        unbroken(urls_per_file=2, forked=number == 1)
        assert files(folder) == files(unbroken.output.parent)
    assert kills >= 10
