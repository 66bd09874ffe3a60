"""Gives each listed page its lastmod."""

from sitemapbot.rules.lastmod import next_lastmod, template_of
from sitemapbot.store.pages import load_template, save_template
from sitemapbot.store.records import Records
from sitemapbot.store.store import Store

_TEMPLATE_SAMPLE = 2000


def date_pages(store: Store, records: Records, listed: int, *, limited: bool) -> int:
    """Changes only this run's verdicts. Returns the key of the template that it went by."""
    template = template_of(records.sample_listed(listed, _TEMPLATE_SAMPLE), limited=limited)
    if limited:  # a few pages do not show the whole template
        template |= load_template(store.database, store.runs.last_whole()[1])
    records.carry_dates_over()
    moved = []
    for page in records.differences(template):
        lastmod = next_lastmod(page.published, page.before, page.now, page.declared_by, page.observed)
        if lastmod != page.published:
            moved.append((page.url_id, lastmod))
    records.move_dates(moved)
    return save_template(store.database, template)
