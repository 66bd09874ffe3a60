"""Gives each listed page its lastmod."""

from collections.abc import Iterator

from sitemapbot.errors import Code, Problem, warning
from sitemapbot.lastmod.choice import BY_CRAWL, BY_PREVIOUS, after_an_edit, time_of_change
from sitemapbot.lastmod.edits import Edits
from sitemapbot.lastmod.previous import Previous, carries_dates
from sitemapbot.options import Options
from sitemapbot.page.claims import BY_OPTION, SELECTED, SOURCES
from sitemapbot.store.contents import save_template
from sitemapbot.store.noise import save_noise
from sitemapbot.store.records import Edit, Lastmod, Records
from sitemapbot.store.store import Store
from sitemapbot.text import plural


def _unwanted(options: Options) -> list[str]:
    """The labels of the sources that are off. Dates from git or a table stay, so that one run can set them."""
    wanted = {*options.lastmod_from, *BY_OPTION} - (set() if options.lastmod_selector else {SOURCES[SELECTED]})
    return [label for label, source in SOURCES.items() if source not in wanted]


class Dating:
    """Until `publish`, it changes only this run's verdicts."""

    def __init__(self, store: Store, run: int, edits: Edits, options: Options, previous: Previous | None) -> None:
        """`previous` is None if the store has published before."""
        database = store.database
        self._options, self._previous = options, previous
        self._carrying = edits.carrying
        self.template = save_template(database, edits.template)
        self._database = database
        self._run = run
        self._edits = edits
        self._records = Records(database, run)
        self._edited: list[Edit] = []
        self._stale: list[int] = []
        self._undated: list[int] = []

    def date_pages(self) -> Iterator[Problem]:
        options, previous, carrying = self._options, self._previous, self._carrying
        if "changes" not in options.lastmod_from:
            self._records.keep_dates()
            self._date_edits(trusts_declared=False)  # a stamp may be taken at its word in such a run
            self._records.show_declared_dates()
        else:
            self._records.carry_dates_over(_unwanted(options), BY_CRAWL, BY_PREVIOUS)
            yield from self._date_edits(trusts_declared=True)
            if previous and previous.pages:
                self._records.move_dates(list(carrying.dates_from_previous(self._edits.second_of_the_carried())))
            if previous is None or (previous.pages and previous.is_whole):
                self._records.move_dates(list(carrying.dates_of_new_pages()))
        if carries_dates(options):
            carrying.make_digests({*self.edited, *self._undated}, held=set(self._stale))
        else:
            self._records.drop_digests()

    def _date_edits(self, *, trusts_declared: bool) -> list[Problem]:
        moved, clocks = [], ""
        for page, excerpt, is_stale in self._edits.findings():
            if is_stale:
                self._stale.append(page.url_id)
                continue
            seen = time_of_change(page.observed, page.served, page.since or "")
            published = Lastmod(page.lastmod, page.lastmod_source)
            declared = Lastmod(page.declared if trusts_declared else None, page.declared_by or "")
            moved.append((page.url_id, lastmod := after_an_edit(published, page.was_declared, declared, seen)))
            if lastmod.date:
                self._edited.append(Edit(page.url_id, page.old_content, page.old_validators, excerpt))
            else:
                self._undated.append(page.url_id)
                clocks = f"This machine's clock says {page.observed}, and the server's says {page.served}"
        self._records.move_dates(moved)
        if not self._undated:
            return []
        pages = plural(len(self._undated), "edited page")
        return [warning(f"{clocks}. Until they agree, {pages} will have no lastmod.", code=Code.CLOCK)]

    @property
    def edited(self) -> list[int]:
        return [edit.url_id for edit in self._edited]

    def publish(self) -> None:
        self._records.publish(self.template, self._edited, self._stale, self._undated)
        self._carrying.publish()
        save_noise(self._database, self._run, self._edits.learnt)
