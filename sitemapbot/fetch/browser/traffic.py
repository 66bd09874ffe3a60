"""One page's requests: which are made, which it waits for, and which went wrong."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import replace
from time import time

from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response

from sitemapbot.errors import SitemapError
from sitemapbot.fetch.browser.network import Call, DisallowedError, Network, RefusedError
from sitemapbot.judge.rendering import Harm, Mishap, harm_of_denial, harm_of_failure, without_cache_busters
from sitemapbot.middlewares.cookies import NO_COOKIES, Jar, jar_after
from sitemapbot.middlewares.html_only import copy_of
from sitemapbot.reasons import FAILURES, Reason, reason_for_status
from sitemapbot.urls.spelling import path_of

_MAX_REQUESTS = 1000
_MAX_CALLS_TO_A_PATH = 100
_MAX_SAME_CALLS = 2
_LONG_POLL_SECONDS = 10.0
_REPLAY_SECONDS = 0.05


class Traffic:
    def __init__(self, network: Network, jar: Jar) -> None:
        self.network = network
        self.jar = jar
        """The page's cookies, which end with it."""
        self.waiting = 0
        """Requests that are with Scrapy, which times them once they have had their turn."""
        self.answers = 0
        self.mishap: Mishap | None = None
        self._to_path: Counter[str] = Counter()
        self._long_polls: set[str] = set()
        self._same: defaultdict[tuple[str, str, int], list[asyncio.Task[Response | None]]] = defaultdict(list)

    @property
    def has_failed(self) -> bool:
        return self.mishap is not None and self.mishap.harm is Harm.ANY

    def note(self, harm: Harm, what: str, *, timed_out: bool = False) -> None:
        if self.mishap is None or harm > self.mishap.harm:
            self.mishap = Mishap(harm, what, timed_out)

    async def fetch(self, call: Call, kind: str) -> Response | None:
        """`kind` is the browser's resource type. A page that polls gets the last answer again, and so can settle."""
        same = self._same[call.method, without_cache_busters(call.url, time()), hash(call.body)]
        if len(same) < _MAX_SAME_CALLS:
            same.append(asyncio.create_task(self._fetch(call, kind)))
        else:
            await asyncio.sleep(_REPLAY_SECONDS)
        # Scrapy's pacing would lose a turn to a request that was cancelled.
        return await asyncio.shield(same[-1])

    async def _fetch(self, call: Call, kind: str) -> Response | None:
        path = path_of(call.url)  # a query may hold a key
        self._to_path[path] += 1
        if path in self._long_polls or self._to_path[path] > _MAX_CALLS_TO_A_PATH or len(self._same) > _MAX_REQUESTS:
            self.note(Harm.BLANK, f"{path} is one request too many")
            return None
        is_file = kind in ("script", "stylesheet")
        on_site, is_get = self.network.is_on_site(call.url), call.method == "GET"
        denial = Harm.BLANK if is_file else harm_of_denial(path, on_site=on_site, is_get=is_get)
        self.waiting += 1
        call = replace(call, jar=self.jar)
        try:
            response = await (self.network.fetch_file(call) if is_file else self.network.fetch(call))
        except RefusedError as error:
            self.note(denial if isinstance(error, DisallowedError) else Harm.BLANK, f"{path} {error}")
            return None
        except DownloadTimeoutError:
            self._long_polls.add(path)
            self._note_failure(call, kind, Reason.TIMEOUT, f"{path} did not answer in time")
            return None
        except Exception as error:
            why = ", because the proxy failed" if isinstance(error, SitemapError) else ""
            self._note_failure(call, kind, Reason.CONNECTION, f"{path} could not be fetched{why}")
            return None
        finally:
            self.waiting -= 1
            self.answers += 1
        if self._to_path[path] > 1 and response.meta.get("download_latency", 0) > _LONG_POLL_SECONDS:
            self._long_polls.add(path)
        status = response.status
        if status in (401, 403):
            self.note(denial, f"{path} answered HTTP {status}")
        elif (reason := reason_for_status(status, has_retry_after=b"Retry-After" in response.headers)) in FAILURES:
            self._note_failure(call, kind, reason, f"{path} answered HTTP {status}")
        elif status >= 400 and (is_file or reason is not Reason.NOT_FOUND):
            self.note(min(denial, Harm.BLANK), f"{path} answered HTTP {status}")
        elif kind == "script" and b"html" in (response.headers.get(b"Content-Type") or b""):
            self.note(Harm.BLANK, f"{path} is HTML, not a script")
        return self._take_cookies(call, response, is_file=is_file)

    def _take_cookies(self, call: Call, response: Response, *, is_file: bool) -> Response:
        if not is_file:
            self.jar |= jar_after(response) - call.jar
        elif b"Set-Cookie" in response.headers and self.network.is_on_site(response.url):
            # Every page gets the same copy of a file, so its cookies must not replace the page's own.
            self.jar = NO_COOKIES.after(response) | self.jar
            response = copy_of(response)
            del response.headers[b"Set-Cookie"]
        return response

    def _note_failure(self, call: Call, kind: str, reason: Reason, what: str) -> None:
        on_site = self.network.is_on_site(call.url)
        harm = harm_of_failure(reason, on_site=on_site, is_script=kind == "script", is_get=call.method == "GET")
        self.note(Harm.BLANK if kind == "stylesheet" else harm, what, timed_out=reason is Reason.TIMEOUT)
