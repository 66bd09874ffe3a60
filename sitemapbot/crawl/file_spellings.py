"""A file answers to several addresses. It is listed once, as the site spells it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from sitemapbot.crawl.built_files import Folder
from sitemapbot.crawl.start import Start
from sitemapbot.judge.listing import Decision
from sitemapbot.options.folder import INDEX_FILES
from sitemapbot.reasons import SAME_FILE, Reason
from sitemapbot.store.store import Store
from sitemapbot.store.verdicts import Verdicts
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of
from sitemapbot.urls.spelling import path_of
from sitemapbot.urls.variants import twin_key

_SLASH, _WHOLE, _BARE = range(3)


def page_at(address: str) -> str:
    """The same for `/blog`, `/blog/`, `/blog.html` and `/blog/index.html`."""
    return twin_key(address).removesuffix(".html") + address.removeprefix(path_of(address))


def _spellings(folder: Folder, address: str) -> dict[int, str]:
    """Of the file at the address. Every host serves the first."""
    if not (file := folder.file_at(path := path_of(address))):
        return {}
    if folder.is_an_index(file):
        bare = path.removesuffix(f"/{file.name}").rstrip("/")
        spellings = {_SLASH: f"{bare}/", _WHOLE: f"{bare}/{file.name}", _BARE: bare}
    else:
        bare = path.removesuffix(".html")
        spellings = {_WHOLE: f"{bare}.html", _BARE: bare}
    if not bare or extension_of(bare) in ASSET_EXTENSIONS:  # /linux.iso would be taken for a download
        del spellings[_BARE]
    return {way: each for way, each in spellings.items() if folder.file_at(each) == file}


class Habit:
    """How the site spells most index files, and how most others."""

    def __init__(self, folder: Folder, addresses: Iterable[str]) -> None:
        self._folder = folder
        self._of_indexes, self._of_others = Counter[int](), Counter[int]()
        for address in addresses:
            file = folder.file_at(address)
            if file and file.suffix == ".html" and "?" not in address and not folder.home.startswith(address):
                way = _SLASH if address.endswith("/") else _WHOLE if address.endswith(".html") else _BARE
                (self._of_indexes if file.name in INDEX_FILES else self._of_others)[way] += 1
        if not self._of_others and self._of_indexes[_BARE] > self._of_indexes.total() / 2:
            self._of_others[_BARE] = 1

    def ranked(self, address: str) -> list[str]:
        spellings = _spellings(self._folder, address)
        votes = self._of_indexes if _SLASH in spellings else self._of_others
        return [spellings[way] for way in sorted(spellings, key=lambda way: -votes[way])] or [address]


def own_addresses(verdicts: Verdicts) -> list[str]:
    """Of the pages so far, those that name no other as canonical."""
    aliases = {entry.address for entry in verdicts.contested(()).values() if entry.canonical_elsewhere}
    return [address for address in verdicts.listed() if address not in aliases]


def spare_spellings(folder: Folder, store: Store, verdicts: Verdicts, start: Start) -> Iterator[tuple[int, Decision]]:
    """A canonical decides, then the start URL or a sitemap that was read, then a link, then the habit."""
    addresses, by_file = own_addresses(verdicts), defaultdict(list)
    alike = Counter(map(page_at, addresses))
    for address in addresses:
        if alike[page_at(address)] > 1 and "?" not in address and (file := folder.file_at(address)):
            by_file[file, page_at(address)].append(address)
    if not (groups := [group for group in by_file.values() if len(group) > 1]):
        return
    ids = store.urls.find(addresses)
    linked = store.pages.links_of(list(ids.values()))
    targets = {entry.target for entry in verdicts.contested([ids[each] for g in groups for each in g]).values()}
    habit = Habit(folder, (address for address in addresses if ids[address] in linked))
    for group in groups:
        spellings = [address for address in habit.ranked(min(group)) if address in group]
        named = [address for address in spellings if address in start.addresses or address in start.seeds]
        spellings.sort(key=lambda each: (ids[each] not in targets, each not in named, ids[each] not in linked))
        for address in spellings[1:]:
            if ids[address] not in targets:
                yield ids[address], Decision(Reason.DUPLICATE, ids[spellings[0]], SAME_FILE)
