import random
from collections import Counter
from dataclasses import replace

import pytest

from sitemapbot.crawl.pace import Pacer, share_of

PACE = replace(Pacer(8, 0).pace(), window=8)


@pytest.mark.parametrize("seed", range(20))
def test_slots_never_add_up_to_more_than_the_concurrency(seed):
    draw = random.Random(seed)
    workers = [f"w{number}" for number in range(draw.randint(2, 12))]
    held = dict.fromkeys(workers, 0)
    for step in range(500):
        worker, busy = draw.choice(workers), set(draw.sample(workers, draw.randint(0, len(workers))))
        pace = replace(PACE, window=draw.randint(1, 8), delay=draw.choice([0, 0, 1]))
        others = {other: slots for other, slots in held.items() if other != worker}
        share = share_of(worker, busy, others, pace, step / 20)
        assert not (pace.delay and share and any(others.values()))
        held[worker] = max(share, draw.randint(0, held[worker]))
        assert sum(held.values()) <= 8


@pytest.mark.parametrize(("count", "pace"), [(3, PACE), (12, PACE), (3, replace(PACE, delay=1))])
def test_every_busy_worker_gets_its_turn_and_no_slot_lies_idle(count, pace):
    workers = {f"w{number}" for number in range(count)}
    held, totals = dict.fromkeys(workers, 0), Counter()
    for turn in range(count):
        for worker in [*workers, *workers]:
            others = {other: slots for other, slots in held.items() if other != worker}
            held[worker] = share_of(worker, workers, others, pace, 2 * turn)
        assert sum(held.values()) == 8
        totals.update(held)
    assert set(totals.values()) == {8}


def test_a_slowdown_reaches_a_worker_that_was_speeding_up():
    refused, other = Pacer(8, 0), Pacer(8, 0)
    for pacer in (refused, other):
        pacer.adopt(PACE, share=4, until=100)
    refused.refused(refused.start(10), now=10, retry_after=5)
    other.adopt(other.pace().joined(refused.pace()), share=2, until=100)
    assert (other.window, other.wait(11), other.wait(16), other.wait(100)) == (4, 4, 0, None)
