import asyncio

from sitemapbot.crawl.pace import Pacer
from sitemapbot.middlewares.pacing import Gate


def test_what_an_open_page_waits_for_goes_before_further_pages():
    order = []

    async def fetch(gate, name):
        await gate.enter(first=name == "script")
        order.append(name)
        await asyncio.sleep(0)
        gate.leave()

    async def crawl():
        gate = Gate(Pacer(1, 0), lambda: False)
        await asyncio.gather(*(fetch(gate, name) for name in ("a", "b", "c", "script")))

    asyncio.run(crawl())
    assert order == ["a", "script", "b", "c"]
