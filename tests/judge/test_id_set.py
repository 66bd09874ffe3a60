import random

from sitemapbot.judge.id_set import IdSet


def test_it_behaves_as_a_set():
    draw, ids, plain = random.Random(1), IdSet(), set()
    for _ in range(5000):
        url_id, links = draw.randrange(5000), draw.sample(range(9000), 3)
        assert (url_id in ids) == (url_id in plain)
        ids.add(url_id)
        plain.add(url_id)
        assert ids.remove_any(links) == bool(plain.intersection(links))
        plain.difference_update(links)
