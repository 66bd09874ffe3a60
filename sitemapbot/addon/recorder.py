"""Records the answers that another spider gets, for each host that it names, and publishes when it has finished."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.http.request import NO_CALLBACK

from sitemapbot.addon.choices import names_its_site, options_for
from sitemapbot.addon.recording import Recording
from sitemapbot.addon.session import Session
from sitemapbot.errors import Code, InterruptedRunError, SitemapError, warning
from sitemapbot.launch.job import Job, as_sitemap_error
from sitemapbot.reports.result import Result, Summary
from sitemapbot.text import one_line, plural
from sitemapbot.urls.addresses import bare_host, host_name, origin_of
from sitemapbot.urls.spelling import resolve, whole_url

_HOSTS_NAMED = 5


class Recorder:
    """No error leaves it. The first one ends the recording, and is the result."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._job = Job.in_scrapy(getattr(crawler.spider, "_job", None), crawler.settings)
        self._sessions: dict[str, Session] = {}
        """By host and port. The first is that of the spider's first request."""
        self._by_name: dict[str, Session] = {}
        """For a start that redirects to another port."""
        self._takes_more = True
        self._pages: Counter[str] = Counter()
        self._failure: SitemapError | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        recorder = cls(crawler)
        crawler.signals.connect(recorder.request_scheduled, signals.request_scheduled)
        crawler.signals.connect(recorder.spider_closed, signals.spider_closed)
        return recorder

    @cached_property
    def _recording(self) -> Recording:
        """A spider that is paused and resumed fetches each page in one of its processes only."""
        jobdir = self._crawler.settings["JOBDIR"]
        return Recording(Path(jobdir, "sitemapbot.recording") if jobdir else None)

    @cached_property
    def _allowed(self) -> set[str]:
        domains = getattr(self._crawler.spider, "allowed_domains", None) or ()
        return {host_name(origin_of(url)) for domain in domains if (url := whole_url(f"http://{domain}"))}

    @contextmanager
    def _costing_only_the_sitemap(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failure = as_sitemap_error(error)
            self._job.log(self._failure.problem.as_warning("The spider goes on, but there will be no sitemap. "))

    def request_scheduled(self, request: Request, spider: Spider) -> None:
        if self._failure or not self._takes_more:
            return
        is_a_start = request.meta.get("is_start_request") and not request.meta.get("redirect_times")
        if (is_a_start or not self._sessions) and (url := whole_url(request.url)):
            with self._costing_only_the_sitemap():
                is_first = not self._sessions
                self._begin(url, request)
                for origin in self._recording.origins() if is_first else ():  # from before a pause
                    self._begin_if_allowed(origin, request)

    def _begin_if_allowed(self, origin: str, request: Request) -> None:
        if host_name(origin) in self._allowed:
            self._begin(f"{origin}/", request)

    def _begin(self, url: str, request: Request) -> None:
        if self._takes_more and bare_host(origin_of(url)) not in self._sessions:
            assert self._crawler.spider is not None
            name, job = self._crawler.spider.name, Job()
            options = options_for(name, url, self._crawler.settings, job.warn)
            session = Session(self._crawler, name, options, request.meta.get("proxy"), job, self._recording)
            self._sessions[bare_host(origin_of(options.url))] = session
            self._by_name.setdefault(host_name(origin_of(options.url)), session)
            serves_any_site = "%(host)s" in options.output and not (options.public_url or options.sitemap_url)
            self._takes_more = serves_any_site and not names_its_site(self._crawler.settings)

    async def record(self, request: Request, answer: Response | Exception) -> None:
        # A request with NO_CALLBACK is a component's own, for robots.txt or an item's images.
        if self._failure or not self._sessions or request.method != "GET" or request.callback is NO_CALLBACK:
            return
        with self._costing_only_the_sitemap():
            urls = (request.url, answer.url) if isinstance(answer, Response) else (request.url,)
            places = [resolve(url, url) for url in urls]
            for origin, rest in dict.fromkeys(filter(None, places)):
                self._begin_if_allowed(origin, request)
                if session := self._sessions.get(bare_host(origin)) or self._by_name.get(host_name(origin)):
                    await session.record(origin, rest, request, answer, places[-1])
            if places[-1] and isinstance(answer, HtmlResponse) and answer.status == 200:
                self._pages[bare_host(places[-1][0])] += 1

    async def read_robots(self) -> None:
        for session in self._sessions.values():
            if self._failure is None and self._crawler.engine.running:
                await session.read_robots()

    def spider_closed(self, reason: str) -> None:
        if reason != "finished" or self._failure or not self._sessions:
            self._job.conclude(self._crawler, lambda: self._refuse(reason))
        else:
            sessions = self._one_for_each_site()
            self._warn_of_other_hosts(sessions)
            results: dict[str, Result] = {session.site: session.conclude() for session in sessions}
            self._job.sum_up(self._crawler, results)
        if self._sessions:
            self._recording.close()

    def _one_for_each_site(self) -> list[Session]:
        """A start may lead to another's site, and a host that serves only data or files is no site."""
        by_site: dict[str, Session] = {}
        for host, session in self._sessions.items():
            has_moved = session.host != host and session.host in self._sessions and not session.landed
            if not has_moved and not self._recording.has_only_files(host):
                by_site.setdefault(session.host, session)
        return list(by_site.values()) or list(self._sessions.values())

    def _refuse(self, reason: str) -> Summary:
        if reason != "finished":
            raise InterruptedRunError(f"The spider did not finish ({reason}), so no sitemap was published.")
        raise self._failure or SitemapError(
            "The spider made no HTTP request, so there is no sitemap.", code=Code.NOTHING_LISTED
        )

    def _warn_of_other_hosts(self, sessions: list[Session]) -> None:
        others = Counter({host: self._pages[host] for host in self._pages.keys() - {each.host for each in sessions}})
        if not others or names_its_site(self._crawler.settings):
            return
        hosts = ", ".join(one_line(host, 100) for host in sorted(others)[:_HOSTS_NAMED])
        what = f"No sitemap has the {plural(others.total(), 'page')} that the spider fetched from {hosts}"
        more = " and other hosts" * (len(others) > _HOSTS_NAMED)
        way_out = "Name each host in allowed_domains or a start request"
        if not self._takes_more:
            way_out += ", put %(host)s in output, and set no public_url or sitemap_url"
        sessions[0].job.warn(warning(f"{what}{more}. {way_out}.", code=Code.OTHER_HOSTS))
