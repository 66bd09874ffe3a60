"""Numbers that stand for sets of options, so that a run can tell whether stored work is its own."""

import json

from sitemapbot import __version__
from sitemapbot.options import Options, options_with
from sitemapbot.options.traits import CRAWL, OWN, READING, SECRET
from sitemapbot.page.digests import digest
from sitemapbot.page.reader import FACTS_VERSION, READER_VERSION
from sitemapbot.store.pages import Readers
from sitemapbot.urls.addresses import Site, origin_of

_SHARED_QUEUE_FORMAT = 3


def _signature(*values: object) -> int:
    return digest(json.dumps(values, sort_keys=True).encode())


def readers_for(site: Site, options: Options) -> Readers:
    rendered = [] if options.render == "never" else [options.render]  # older stores keep their signatures
    content = _signature(READER_VERSION, options.content, options.public_url, *rendered)
    # Any other header may be a secret, which must not reach the store even as a digest.
    headers = {
        name.lower(): value.get_secret_value() if name.lower().startswith("accept") else ""
        for name, value in options.headers.items()
    }
    reading = options.model_dump(include=set(options_with(READING)))
    reading |= {"descriptions": True} if "llms" in options.formats else {}
    secrets = {name: bool(reading[name]) for name in options_with(SECRET) if name in reading}
    secrets["login"] = options.sends_a_login
    facts = _signature(FACTS_VERSION, content, site.public_origin, reading | secrets, headers, options.check_assets)
    return Readers(facts, content)


def crawl_signature(readers: Readers, options: Options) -> int:
    values = options.model_dump(include=set(options_with(CRAWL)))
    if options.public_url:  # the same crawl, wherever the copy is served
        values["url"] = options.url.removeprefix(origin_of(options.url))
    return _signature(readers.facts, values)


def job_signature(options: Options) -> int:
    """Any worker may be the one that publishes, so they must agree on how."""
    readers = readers_for(Site(origin_of(options.url)), options)
    shared = options.model_dump(exclude=set(options_with(OWN)))
    return _signature(
        __version__, _SHARED_QUEUE_FORMAT, readers.facts, shared, bool(options.indexnow), bool(options.html_template)
    )
