"""Finds the store that a question about a URL is meant for."""

from sitemapbot.errors import SitemapError
from sitemapbot.rules.robots import Patterns
from sitemapbot.rules.site import bare_host, origin_of
from sitemapbot.store.history import History, open_history
from sitemapbot.store.state import State, site_name


def find_history(state: State, url: str | None, include: tuple[str, ...] = ()) -> History:
    """Of several stores for a site, the newest that covers the URL; a crawl of the site itself before one of a copy."""
    found = []
    for key in state.store_keys():
        is_named_so = url is not None and key.partition("+")[0] == site_name(state, url)
        try:
            history = open_history(state.connect(key))
        except SitemapError:
            if is_named_so or url is None:
                raise
            continue  # another site's trouble
        if history and (url is None or is_named_so or history.site.owns(origin_of(url))):
            found.append(history)
        elif history:
            history.close()
    chosen = _choose(found, url, include)
    for history in found:
        if history is not chosen:
            history.close()
    if chosen:
        return chosen
    if url is None and found and not include:
        sites = ", ".join(sorted({history.site.origin for history in found}))
        raise SitemapError(f"{state.name} holds several sites. Name one: {sites}")
    which = (f" of {origin_of(url)}" if url else "") + (" with that include" if include else "")
    raise SitemapError(
        f"{state.name} holds no finished crawl{which}. "
        "Run sitemapbot crawl first, or give the state=FOLDER that the crawl used."
    )


def _choose(found: list[History], url: str | None, include: tuple[str, ...]) -> History | None:
    def rank(history: History) -> tuple[bool, bool, str, bool]:
        includes = Patterns(history.options["include"])
        is_inside = not includes or (url is not None and bool(includes.match(history.site.address(url) or "")))
        is_not_a_copy = url is None or bare_host(origin_of(url)) == bare_host(history.site.origin)
        return is_inside, is_not_a_copy, history.latest.started, not includes

    found = [history for history in found if not include or set(history.options["include"]) == set(include)]
    if url is None and len({bare_host(history.site.origin) for history in found}) > 1:
        return None
    return max(found, key=rank, default=None)
