"""What workers tell one another. It is JSON, so that a database's content is never code."""

import json
from typing import NamedTuple

from sitemapbot.reports.result import Result
from sitemapbot.rules.page import Page
from sitemapbot.rules.reasons import Reason
from sitemapbot.run.frontier import Ticket
from sitemapbot.store.pages import Known


def encode_ticket(ticket: Ticket) -> str:
    return json.dumps([ticket.address, ticket.depth, ticket.known])


def decode_ticket(text: str) -> Ticket:
    address, depth, fields = json.loads(text)
    known = fields and Known._make(fields)
    return Ticket(address, depth, known and known._replace(reason=known.reason and Reason(known.reason)))


def encode_page(page: Page[str]) -> str:
    return json.dumps([getattr(page, name) for name in Page.__dataclass_fields__], default=bytes.hex)


def decode_page(text: str) -> Page[str]:
    page: Page[str] = Page(*json.loads(text))
    page.reason, page.blocks = page.reason and Reason(page.reason), bytes.fromhex(str(page.blocks))
    return page


class Ending(NamedTuple):
    result: Result
    place: str | None = None
    """Where the sitemap was written, if that is known."""


def encode_ending(ending: Ending) -> str:
    return json.dumps([ending.result.as_json(), ending.place])


def decode_ending(text: str) -> Ending:
    result, place = json.loads(text)
    return Ending(Result.from_json(result), place)
