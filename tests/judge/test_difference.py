from sitemapbot.judge.difference import Shown
from sitemapbot.page.content import TEXT, Block
from sitemapbot.page.facts import Page


def test_what_was_shown_is_remembered_for_two_generations(monkeypatch):
    monkeypatch.setattr("sitemapbot.judge.difference._REMEMBERED", 10)
    pages = [[Block(key, 0, key, 5, TEXT, 0) for key in range(first, first + 20)] for first in (100, 200, 300, 400)]
    shown = Shown()
    for blocks in pages[:3]:
        shown.add(Page(shape=-(2**63)), blocks)

    assert [shown.new_among(blocks) for blocks in pages] == [pages[0], [], [], pages[3]]
    assert [key in shown for key in (100, 199, 200, 219, 220, 300, 400)] == [0, 0, 1, 1, 0, 1, 0]
