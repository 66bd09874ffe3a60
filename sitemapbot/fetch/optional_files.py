"""Fetches a file that may hold dates. The run does not depend on it, so nothing here fails or insists."""

from sitemapbot.fetch.fetcher import Fetcher, answer_of
from sitemapbot.fetch.visitor import exact_request
from sitemapbot.middlewares.cookies import JAR
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.middlewares.pacing import URGENT
from sitemapbot.page.reader import Answer


async def fetch_evidence(fetcher: Fetcher, address: str, most_bytes: int) -> tuple[Answer, bytes] | None:
    try:
        request = exact_request(fetcher.scope.site.url(address), fetcher.headers)
        request.meta.update({ANY_TYPE: True, JAR: fetcher.visitor.all_cookies, "download_maxsize": most_bytes})
        request.meta.update({URGENT: True, "dont_retry": True})  # a 429 or 503 gets two tries, and anything else one
        response = await fetcher.engine.download_async(request)
    except Exception:
        return None
    return answer_of(response, address), response.body
