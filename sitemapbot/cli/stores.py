"""Finds the stores that a command which only reads is asked about."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from sitemapbot.cli.flags import given
from sitemapbot.crawl.built_files import Folder
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options, options_with, switched_off, with_config_and_environment
from sitemapbot.options.config import Config, read_config
from sitemapbot.options.folder import folder_named
from sitemapbot.options.sites import sites_of
from sitemapbot.options.traits import FINDS_STORE, SECRET
from sitemapbot.reports.status import Status, ranked, read_statuses, statuses_of
from sitemapbot.store.history import History, find_history, site_of_folder
from sitemapbot.store.store import State, state_of

FINDS_THE_STORE = options_with(FINDS_STORE)
_NAMES_A_STORE = {"url", "public_url", *FINDS_THE_STORE} - {"config"}


def _only_for_the_store(values: Mapping[str, object]) -> dict[str, object]:
    """Reading needs none of the other options, nor the files and extras that they name."""
    return {name: value for name, value in values.items() if name in _NAMES_A_STORE or name not in Options.model_fields}


def open_site(site: str | None, flags: dict[str, Any], asked_about: str | None = None) -> closing[History]:
    """The store of the site named, else of the config's, else of the URL asked about, else the only one."""
    arguments = given(flags | {"url": site}) | switched_off(SECRET)
    arguments = _only_for_the_store(with_config_and_environment(arguments, asked_about))
    url = arguments.get("url") or asked_about
    folder = folder_named(url)  # by now it may have been deleted
    options = Options.parse(arguments | {"url": "localhost" if folder or not url else url, "public_url": ""})
    state = state_of(options)
    found, include = site_of_folder(state, folder) if folder else (options.url if url else None, ())
    return closing(find_history(state, found, options.include or include, of_a_folder=bool(folder) if url else None))


@contextmanager
def open_page(typed: str, site: str | None, flags: dict[str, Any]) -> Iterator[tuple[History, str]]:
    """The store and the URL of a page that is named by its URL, its path or its file."""
    path = None if typed.startswith("/") else folder_named(typed)
    url = None if path or typed.startswith("/") else Options.parse({"url": typed}).url
    with open_site(site or (str(path) if path else None), flags, asked_about=url) as history:
        yield history, history.site.url(_address_of_file(history, path) if path else url or typed)


def _address_of_file(history: History, path: Path) -> str:
    """Of the addresses that a file answers to, the one that is listed, else one that the crawl met."""
    if not (history.folder and path.is_relative_to(history.folder)):
        raise OptionsError(f"{path} is not in a folder that this site was crawled from. Give a URL.")
    own = Folder(Path(history.folder), history.folder_url).address_of(path)
    short = own.removesuffix("index.html").removesuffix(".html")
    lines = filter(None, (history.line(history.id_of(address)) for address in (own, short, short.rstrip("/"))))
    return next((line.address for line in sorted(lines, key=lambda line: bool(line.reason))), own)


def status_reader(flags: dict[str, Any], max_age: timedelta | None) -> tuple[State, Callable[[], list[Status]]]:
    """For the sites of a config that has [[site]] tables; otherwise for all in the state."""
    arguments = given(flags)
    config = read_config(str(arguments["config"]), Options.model_fields) if "config" in arguments else Config()
    shared = _only_for_the_store(config.defaults | arguments)
    state = state_of(Options.parse({"url": "localhost", "state": shared.get("state", "")}))
    if not config.sites:
        return state, lambda: ranked(read_statuses(state, state.store_keys()), max_age)
    tables = Config(config.path, _only_for_the_store(config.defaults), list(map(_only_for_the_store, config.sites)))
    sites = [site.options for site in sites_of(tables, arguments | switched_off(SECRET))]
    return state, lambda: ranked(statuses_of(sites), max_age)
