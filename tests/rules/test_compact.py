import random

from sitemapbot.rules.compact import DigestSet, IdSet


def test_they_behave_as_sets():
    draw = random.Random(1)
    # Few buckets, so that each holds many.
    pool = [draw.randrange(-(2**47), 2**47) * 2**16 + draw.randrange(4) for _ in range(2000)]
    digests, ids, plain_digests, plain_ids = DigestSet(), IdSet(), set(), set()
    for _ in range(5000):
        digest, url_id, links = draw.choice(pool), draw.randrange(5000), draw.sample(range(9000), 3)
        assert digests.add(digest) == (digest not in plain_digests)
        plain_digests.add(digest)
        ids.add(url_id)
        plain_ids.add(url_id)
        assert ids.remove_any(links) == bool(plain_ids.intersection(links))
        plain_ids.difference_update(links)
