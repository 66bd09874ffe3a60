"""Finds the store that a question about a URL is meant for."""

from pathlib import Path

from sitemapbot.errors import SitemapError
from sitemapbot.rules.site import bare_host, origin_of
from sitemapbot.store.history import History, open_history
from sitemapbot.store.store import store_name


def find_history(folder: Path, url: str | None, include: tuple[str, ...] = ()) -> History:
    """Of several stores for a site, the one that knows the URL best; of those, the newest."""
    found = []
    for path in sorted(folder.glob("*.sqlite")):
        is_named_so = url is not None and path.stem.partition("+")[0] == store_name(url)
        try:
            history = open_history(path)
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
        raise SitemapError(f"{folder} holds several sites. Name one: {sites}")
    raise SitemapError(
        f"{folder} holds no finished crawl{f' of {origin_of(url)}' if url else ''}. "
        "Run sitemapbot crawl first, or give the state=FOLDER that the crawl used."
    )


def _choose(found: list[History], url: str | None, include: tuple[str, ...]) -> History | None:
    def rank(history: History) -> tuple[bool, bool, bool, str]:
        line = history.line(history.id_of(history.site.address(url) or "")) if url else None
        is_inside = line is not None and line.reason != "not_included"
        is_listed = line is not None and line.reason is None
        return is_listed, is_inside, not history.options["include"], history.latest.started

    found = [history for history in found if not include or set(history.options["include"]) == set(include)]
    if url is None and len({bare_host(history.site.origin) for history in found}) > 1:
        return None
    return max(found, key=rank, default=None)
