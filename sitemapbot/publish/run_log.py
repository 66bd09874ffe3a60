"""Records one run in its site's store, however it ends, and tells those who have asked."""

from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime

from sitemapbot.errors import Audience, Code, ProblemJson, SitemapError
from sitemapbot.options import Options
from sitemapbot.publish.alerts import alerts
from sitemapbot.publish.notify import notify
from sitemapbot.reports.result import Result
from sitemapbot.store.store import Store, open_store

_NO_STORE = {Code.STORE_BUSY, Code.STORE_UNREACHABLE, Code.STORE_DAMAGED, Code.STORE_NEWER}


class RunLog:
    def __init__(self, options: Options, audience: Audience = "command") -> None:
        self.options = options
        self._audience = audience
        self._entry: int | None = None
        self._started = datetime.now(UTC)

    def begin(self, store: Store, *, goes_on: bool = False) -> int:
        """At once, so that a kill leaves a trace. `goes_on` takes over from a process that has died."""
        self._entry = store.log.begin(self.options.site, self.options.include, self._started, goes_on=goes_on)
        store.database.commit()
        return self._entry

    def judge(self, result: Result) -> Result:
        """With the alerts that hold."""
        held = alerts(self.options.fail_on, result.summary, result.problems) if result.summary else ()
        return result.warned_of(*held)

    def end(self, result: Result, store: Store | None = None, *, goes_on: bool = False) -> Result:
        """Without an open store it opens one. A run that cannot have its store is told of, but not recorded."""
        result, was_trouble = self.judge(result), False
        with ExitStack() as stack:
            with suppress(SitemapError):
                if store is None and not any(p.code in _NO_STORE and p.level == "error" for p in result.problems):
                    store = stack.enter_context(closing(open_store(self.options)))
                if store:
                    store.database.rollback()  # of what a failure has left half done
                    before = store.log.before(self._entry or self.begin(store, goes_on=goes_on))
                    was_trouble = bool(before and before.is_trouble)
                    self._record(store, result)
            if self.options.notify and (result.exit_code or was_trouble):
                told = result.warned_of(*notify(self.options.notify, self.options.site, result.to(self._audience)))
                if store and told != result:
                    with suppress(SitemapError):
                        self._record(store, told)
                result = told
        return result

    def _record(self, store: Store, result: Result) -> None:
        if self._entry:
            problems: list[ProblemJson] = [problem.to(self._audience).as_stored() for problem in result.problems]
            store.log.end(self._entry, result.outcome, problems, datetime.now(UTC))
            store.database.commit()
