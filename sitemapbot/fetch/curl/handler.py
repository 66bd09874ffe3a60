"""Scrapy's download handler for http and https, on libcurl."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from ipaddress import ip_address
from time import monotonic

import pycurl
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError, DownloadTimeoutError
from scrapy.http import Response

from sitemapbot.fetch.curl import raw
from sitemapbot.fetch.curl.answer import Answer, Limits
from sitemapbot.fetch.curl.faults import NO_INTERMEDIATE, UNKNOWN_ISSUER, CertificateError, error_for
from sitemapbot.fetch.curl.handles import Handles, set_question
from sitemapbot.fetch.curl.multi import Multi, Outcome
from sitemapbot.fetch.curl.names import is_address, look_up
from sitemapbot.fetch.curl.private import ALLOWED_SETTING, Guard, PrivateAddressError
from sitemapbot.fetch.curl.proxies import WANTS_A_LOGIN, ProxyError
from sitemapbot.fetch.curl.route import PROXY_SETTING, Route, header_line, proxy_of, route_of
from sitemapbot.options.access import SOCKS, Proxy, read_proxy
from sitemapbot.reasons import WANTS_A_CERTIFICATE
from sitemapbot.trust import trust

_HTTP2_FAULTS = (pycurl.E_HTTP2, 92)  # CURLE_HTTP2_STREAM
_BROKEN_OFF = (pycurl.E_PARTIAL_FILE, pycurl.E_RECV_ERROR, *_HTTP2_FAULTS)
_HEADER_FAULTS = (pycurl.E_BAD_CONTENT_ENCODING, 8, 100)  # CURLE_WEIRD_SERVER_REPLY and CURLE_TOO_LARGE
_NEVER_THE_SITES = (pycurl.E_COULDNT_CONNECT, 97)  # behind a proxy, that is; CURLE_PROXY
_TLS_FAULTS = (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_PEER_FAILED_VERIFICATION)
# In TLS 1.3 the client is done with the handshake before the server has seen that no certificate came.
_HUNG_UP = (pycurl.E_SSL_CONNECT_ERROR, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR, pycurl.E_GOT_NOTHING, *_HTTP2_FAULTS)
_SILENCE = (pycurl.E_OPERATION_TIMEDOUT, pycurl.E_COULDNT_CONNECT)
_SECONDS_FOR_A_SIGN_OF_LIFE = 10.0

_parsed_address = lru_cache(64)(ip_address)


class CurlDownloadHandler(BaseDownloadHandler):
    """What the requests of one scheme share."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.handles, self.limits = Handles(crawler.settings), Limits(crawler)
        self.allowed = crawler.settings[ALLOWED_SETTING]
        self.without_http2: set[str] = set()
        self._seconds = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        given = crawler.settings[PROXY_SETTING]
        self.proxy = read_proxy(given.get_secret_value()) if given else None
        self.has_answers = False

    @cached_property
    def multi(self) -> Multi:
        return Multi(self.crawler.settings.getint("CONCURRENT_REQUESTS"))

    async def download_request(self, request: Request) -> Response:
        seconds = request.meta.get("download_timeout") or self._seconds
        try:
            response = await _Download(self, request, seconds).run()
        except ProxyError:
            if self.has_answers:  # it will end the run, so a proxy that has worked gets time to come back
                request.meta.setdefault("max_retry_times", 2 * self.crawler.settings.getint("RETRY_TIMES"))
            raise
        except TimeoutError:
            raise DownloadTimeoutError(f"No answer within {seconds} seconds.") from None
        except pycurl.error as error:
            raise DownloadFailedError(error.args[-1]) from None
        self.has_answers = True
        return response

    async def close(self) -> None:
        self.multi.close()


class _Download:
    def __init__(self, handler: CurlDownloadHandler, request: Request, seconds: float) -> None:
        self._handler = handler
        self._request = request
        self._route: Route = route_of(request, handler.proxy or proxy_of(request))
        self._seconds = seconds
        self._deadline = monotonic() + seconds
        self._guard = None if handler.allowed is None else Guard(handler.allowed)
        self._addresses: list[str] = []

    async def run(self) -> Response:
        response, proxy = await self._ask(), self._route.proxy
        is_in_doubt = self._route.is_forwarded and response.status in WANTS_A_LOGIN
        # Tinyproxy answers a wrong password with 401, as a site would.
        if proxy and is_in_doubt and (response.status == 407 or (await self._ask_about_itself(proxy))[1] == 401):
            raise ProxyError(proxy, response.status)
        return response

    async def _ask(self) -> Response:
        handler, request, route = self._handler, self._request, self._route
        await self._look_up_names()
        answer = Answer(handler.crawler, request, handler.limits)
        with self._handle() as curl:
            set_question(curl, request, route)
            curl.setopt(pycurl.HEADERFUNCTION, answer.on_header)
            curl.setopt(pycurl.WRITEFUNCTION, answer.on_body)
            if route.proxy:
                answer.awaits_proxy = True
                curl.setopt(pycurl.PREREQFUNCTION, answer.on_connected)
            if route.authority in handler.without_http2:
                curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
            outcome = await handler.multi.start(curl)
            if outcome.code in _HTTP2_FAULTS and not answer.stop:
                handler.without_http2.add(route.authority)  # for the retry too
            if answer.stop or (answer.headers is not None and outcome.code in (pycurl.E_OK, *_BROKEN_OFF)):
                return self._response(curl, answer, broke_off=bool(outcome.code))
            error = self._error(curl, outcome)
            if route.proxy:
                await self._blame_proxy(route.proxy, curl, outcome, error, is_through=not answer.awaits_proxy)
        if outcome.code in _HEADER_FAULTS and request.method in ("GET", "HEAD"):
            return await self._ask_raw(error)
        if isinstance(error, CertificateError) and str(error) == UNKNOWN_ISSUER and await self._chain_length() == 1:
            raise CertificateError(NO_INTERMEDIATE)
        has_never_let_in = route.scheme == "https" and outcome.code in _HUNG_UP and not handler.has_answers
        if has_never_let_in and await self._asks_for_a_certificate():
            raise DownloadFailedError(WANTS_A_CERTIFICATE)
        raise error

    async def _look_up_names(self) -> None:
        route, proxy = self._route, self._route.proxy
        if proxy and not is_address(proxy.host):
            try:
                self._addresses.append(await look_up(proxy.host, proxy.port, self._deadline - monotonic()))
            except (CannotResolveHostError, TimeoutError) as error:
                raise ProxyError(proxy, error) from None
        if (proxy is None or proxy.scheme in ("socks4", "socks5")) and not is_address(route.host):
            self._addresses.append(await look_up(route.host, route.port, self._deadline - monotonic()))

    async def _blame_proxy(
        self, proxy: Proxy, curl: pycurl.Curl, outcome: Outcome, error: Exception, *, is_through: bool
    ) -> None:
        """Raises if the failure is the proxy's, as any is until the proxy has let the request through."""
        if (status := curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            raise ProxyError(proxy, status)
        is_sites_handshake = not is_through and (status or (proxy.scheme in SOCKS and outcome.code in _TLS_FAULTS))
        if outcome.code in _NEVER_THE_SITES or not (is_through or is_sites_handshake):
            raise ProxyError(proxy, error)
        if self._route.is_forwarded and outcome.code not in _HEADER_FAULTS:
            # A proxy that hangs, or hangs up, looks like a page that does, until it is asked about itself.
            fault, _ = await self._ask_about_itself(proxy)
            if fault and (fault in _SILENCE or outcome.code not in _SILENCE):
                raise ProxyError(proxy, error)

    async def _ask_about_itself(self, proxy: Proxy) -> tuple[int, int]:
        """libcurl's code, and the status."""
        login = [header_line(b"Proxy-Authorization", proxy.authorization)] if proxy.authorization else []
        self._deadline += min(self._seconds, _SECONDS_FOR_A_SIGN_OF_LIFE)
        with self._handle(route_of(Request(str(proxy)), None)) as curl:
            curl.setopt(pycurl.NOBODY, True)
            curl.setopt(pycurl.CUSTOMREQUEST, "OPTIONS")
            curl.setopt(pycurl.REQUEST_TARGET, "*")
            curl.setopt(pycurl.HTTPHEADER, [b"Max-Forwards: 0", *login])
            return (await self._handler.multi.start(curl)).code, curl.getinfo(pycurl.RESPONSE_CODE)

    @contextmanager
    def _handle(self, route: Route | None = None) -> Iterator[pycurl.Curl]:
        curl = self._handler.handles.connecting(self._request, route or self._route, self._deadline - monotonic())
        try:
            if self._addresses:
                curl.setopt(pycurl.RESOLVE, self._addresses)
            if self._guard:
                curl.setopt(pycurl.OPENSOCKETFUNCTION, self._guard.open_socket)
            yield curl
        finally:
            self._handler.multi.release(curl)

    def _response(self, curl: pycurl.Curl, answer: Answer, *, broke_off: bool) -> Response:
        address = curl.getinfo(pycurl.PRIMARY_IP)
        return answer.response(_parsed_address(address) if address else None, broke_off=broke_off)

    def _error(self, curl: pycurl.Curl, outcome: Outcome) -> Exception:
        if outcome.code == pycurl.E_COULDNT_CONNECT and self._guard and self._guard.has_refused:
            return PrivateAddressError()
        return error_for(outcome, curl.getinfo(pycurl.OS_ERRNO))

    async def _only_connect(self, curl: pycurl.Curl) -> Outcome:
        curl.setopt(pycurl.CONNECT_ONLY, True)
        curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        return await self._handler.multi.start(curl)

    async def _ask_raw(self, first_error: Exception) -> Response:
        answer = Answer(self._handler.crawler, self._request, self._handler.limits)
        with self._handle() as curl:
            if (outcome := await self._only_connect(curl)).code:
                raise self._error(curl, outcome)
            async with asyncio.timeout(self._deadline - monotonic()):
                await raw.exchange(curl, self._request, self._route, answer)
            if answer.headers is None or answer.is_chunked:
                raise first_error
            return self._response(curl, answer, broke_off=True)

    async def _chain_length(self) -> int:
        """OpenSSL has one error for an unknown root and for a missing intermediate. This sends no request."""
        with self._handle() as curl:
            trust(curl, None)
            curl.setopt(pycurl.OPT_CERTINFO, True)
            curl.setopt(pycurl.SSL_SESSIONID_CACHE, False)  # a resumed session shows no certificates
            return 0 if (await self._only_connect(curl)).code else len(curl.getinfo_raw(pycurl.INFO_CERTINFO))

    async def _asks_for_a_certificate(self) -> bool:
        """Only libcurl's trace tells that from other refusals. This sends no request."""
        trace: list[bytes] = []
        with self._handle() as curl:
            curl.setopt(pycurl.DEBUGFUNCTION, lambda _, line: trace.append(line))
            curl.setopt(pycurl.VERBOSE, True)
            curl.setopt(pycurl.SSL_SESSIONID_CACHE, False)
            await self._only_connect(curl)
        return any(b"Request CERT" in line for line in trace)
