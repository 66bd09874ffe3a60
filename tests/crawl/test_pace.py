from datetime import UTC, datetime

import pytest

from sitemapbot.crawl.pace import MAX_RETRY_AFTER, Pacer, retry_after_seconds


def serve(pacer, count, latency=0.01):
    for _ in range(count):
        turn = pacer.start(0)
        pacer.end()
        pacer.answered(turn, latency)


def at_full_speed():
    pacer = Pacer(8, 0)
    serve(pacer, 20)
    return pacer


def test_starts_gently_and_rises_to_the_concurrency():
    assert (Pacer(8, 0).window, at_full_speed().window) == (2, 8)


def test_a_burst_of_refusals_slows_down_once_and_pauses_everything():
    pacer = at_full_speed()
    for turn in [pacer.start(0) for _ in range(8)][4:]:
        pacer.end()
        pacer.refused(turn, 10, retry_after=2)
    pacer.end()
    assert (pacer.window, pacer.pauses_in_a_row, pacer.wait(10)) == (4, 1, 2)


def test_retry_after_is_capped():
    pacer = at_full_speed()
    pacer.refused(pacer.start(0), 0, retry_after=86400)
    assert pacer.wait(0) == MAX_RETRY_AFTER


def test_refused_even_one_at_a_time_it_spaces_requests_out():
    pacer = Pacer(1, 0)
    pacer.refused(pacer.start(0), 0, None)
    pacer.end()
    pacer.start(100)
    pacer.end()
    assert pacer.wait(100) > 0
    serve(pacer, 200)
    assert pacer.wait(100) == 0


def test_a_timeout_halves_the_pace():
    pacer = at_full_speed()
    pacer.timed_out(pacer.start(0))
    assert pacer.window == 4


def test_rising_latency_slows_down_but_a_steadily_slow_site_gets_its_speed_back():
    pacer = at_full_speed()
    serve(pacer, 10, latency=1)
    assert pacer.window <= 4
    serve(pacer, 200, latency=1)
    assert pacer.window == 8


@pytest.mark.parametrize(
    ("value", "seconds"),
    [(" 30", 30), ("1.5", 1.5), ("Mon, 01 Jun 2026 12:01:00 GMT", 60), ("1 Jan 2020", 0), ("-1", None), ("", None)],
)
def test_retry_after(value, seconds):
    assert retry_after_seconds(value, datetime(2026, 6, 1, 12, tzinfo=UTC)) == seconds
