from collections import deque
from random import Random

from sitemapbot.crawl.id_queue import IdQueue


def test_it_keeps_the_order_of_a_deque():
    random, queue, expected, gone = Random(1), IdQueue(), deque(), set()
    for url_id in range(1, 3000):
        if (place := random.choice([None, None, 0, 32])) is None:
            queue.append(url_id)
            expected.append(url_id)
        else:
            queue.insert(place, url_id)
            expected.insert(place, url_id)
        # It grows and drains by turns.
        gone.update(list(expected)[: random.randrange(2 if url_id % 600 < 400 else 9)], [random.randrange(url_id)])
        while expected and expected[0] in gone:
            expected.popleft()

        assert queue.head(lambda each: each not in gone) == next(iter(expected), None)
        assert list(queue) == list(expected)
