"""Runs everything below Scrapy, on a real store, with the test deciding the order of the answers."""

import random
from contextlib import closing, suppress
from copy import copy
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sitemapbot.crawl.frontier import first_page_request
from sitemapbot.crawl.start import Start
from sitemapbot.errors import SitemapError
from sitemapbot.options import Options, options_with
from sitemapbot.options.traits import READING
from sitemapbot.page.facts import Page
from sitemapbot.page.reader import Answer, Reader
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reasons import Reason
from sitemapbot.reports.result import Result
from sitemapbot.run import Run
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.store.store import is_shared, open_store, state_of, store_key
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope
from tests.support.pages import reply_to
from tests.support.server import Request
from tests.support.sitemaps import read_sitemap

ORIGIN = "https://example.com"


_READ = {}
"""From night to night and from test to test most answers are the same, and reading them was half the work."""
_READING = {*options_with(READING), "check_assets", "formats"}


def _read(reader, answer, options):
    if "html" not in (answer.header("content-type") or "text/html") and answer.status == 200:
        return Page(200, Reason.NOT_HTML)
    key = options, answer.address, answer.status, repr(answer.headers), answer.html, answer.published
    page = _READ.get(key) or reader.read(answer)
    if not (page.claims or page.declared or page.served):  # those depend on the time of the answer
        if len(_READ) > 5000:
            _READ.clear()
        _READ[key] = page
    return copy(page)


@cache
def _empty_store():
    with TemporaryDirectory() as folder:
        open_store(Options(url=ORIGIN, state=folder)).close()
        return Path(folder, "example.com.sqlite").read_bytes()


def _open_store(options):
    """A new one begins as a copy, since running its migrations costs as much as a small crawl."""
    state = state_of(options)
    if not is_shared(options) and not state.local_folder.exists():
        with closing(state.connect(store_key(state, options))) as database:
            Path(database.name).write_bytes(_empty_store())
    return open_store(options)


class OfflineSite:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.origin = ORIGIN
        self.routes = {}
        self.requests = []
        self.date_requests = []
        """The addresses of the feeds and other files that were asked for dates."""
        self.output = folder / "sitemap.xml"
        self.state = folder / "state"
        self.verdicts = {}
        self.indexnow_endpoint = None

    def crawl(self, seed=0, stop_after=None, robots="", seeds=(), last_filter=None, **given):
        """Returns the summary, or None when `stop_after` requests interrupted it."""
        options = Options.parse({"url": self.origin, "output": str(self.output), "state": str(self.state), **given})
        scope = Scope(Site.of(self.origin, options), Robots(robots), options)
        reader, shuffle = Reader.of(scope.site, options), random.Random(seed)
        self.requests, self.date_requests = [], []
        self.options = options
        reading = self.origin, options.model_dump_json(include=_READING)
        store = _open_store(options)
        self.candidate_folder = store.candidate_folder
        run_log = RunLog(options)
        run_log.begin(store)
        try:
            waiting = [first_page_request(store, scope.site, "/", options)]
            run = Run(store, Destination(options), Start(scope, ["/"], None, sorted(seeds)), options, None, last_filter)
            with suppress(StopIteration):
                run.ask_what_changed(self._get).send(None)
            while waiting:
                assert len(self.requests) < 10_000, "the crawl does not end"
                if len(self.requests) == stop_after:
                    return run.commit()
                page_request = waiting.pop(shuffle.randrange(len(waiting)))
                answer = self._answer(page_request)
                page = reader.read_asset(answer) if page_request.is_asset else _read(reader, answer, reading)
                run.frontier.record(page_request.address, page)
                if not waiting or shuffle.random() < 1 / 8:  # in batches, as in a real crawl
                    waiting += run.frontier.take(16 - len(waiting))
            with suppress(StopIteration):  # nothing in it waits, so it needs no event loop
                run.ask_for_dates(self._get).send(None)
            summary = run.publish(self.indexnow_endpoint)
            self.result = run_log.end(Result.of(summary), store).reading_from(options, run.id)
            return summary
        except SitemapError as error:
            self.result = run_log.end(Result.of(error), store)
            raise
        finally:
            self.verdicts = {
                address: (reason, depth)
                for address, reason, depth in store.database.rows(
                    """SELECT address, reason, depth FROM verdicts JOIN urls ON id = url_id
                       WHERE run = (SELECT MAX(id) FROM runs)"""
                )
            }
            store.close()

    @property
    def store_path(self):
        return Path(self.state) / "example.com.sqlite"

    def _answer(self, page_request):
        request = Request(page_request.address, {"If-None-Match": page_request.known and page_request.known.etag})
        reply = reply_to(request, self.routes)
        request.status = reply.status
        self.requests.append(request)
        headers = {name.lower(): [value] for name, value in reply.headers.items()}
        return Answer(
            page_request.address,
            reply.status,
            headers,
            datetime.now(UTC),
            reply.body,
            published=page_request.published,
        )

    async def _get(self, address, most_bytes):
        self.date_requests.append(address)
        reply = reply_to(Request(address, {"If-None-Match": None}), self.routes)
        headers = {name.lower(): [value] for name, value in reply.headers.items()}
        body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
        return Answer(address, reply.status, headers, datetime.now(UTC)), body

    @property
    def dates(self):
        return {loc.removeprefix(ORIGIN): date for loc, date in read_sitemap(self.output).items()}

    @property
    def listed(self):
        return set(self.dates)

    @property
    def reasons(self):
        return {address: reason for address, (reason, _) in self.verdicts.items() if reason}

    @property
    def paths(self):
        return [request.path for request in self.requests]
