"""Why one URL is in a crawl's sitemap or is not, in the form's words, with the button that would list it."""

from pydantic import BaseModel, Field

from sitemapbot.errors import Phrase
from sitemapbot.options import Options
from sitemapbot.options.values import HAS_SCHEME
from sitemapbot.reasons import EXPLANATIONS, LIMITS, Reason, meaning_of, told_detail
from sitemapbot.reports.why import why
from sitemapbot.store.history import History
from sitemapbot.text import readable
from sitemapbot.urls.addresses import Site, origin_of
from sitemapbot.urls.file_types import is_named_like_a_document
from sitemapbot.urls.robots_txt import Patterns
from sitemapbot.web.advice import fix_of, flat, in_the_forms_words
from sitemapbot.web.downloads import Downloads
from sitemapbot.web.events import Fix
from sitemapbot.web.form import label_of
from sitemapbot.web.policy import RefusalError

# A link that may act is not among these: following one takes more thought than a click.
_KEPT = (Reason.VIEW, Reason.DUPLICATE, Reason.SOFT_404, Reason.TRAP, Reason.LOGIN)
_PATTERNS = {Reason.EXCLUDED: "exclude", Reason.UNLISTED: "unlisted"}
_UNLINKED = "No page that was read links to it."
_LINK_IT = "Link to it, or name it in “Also start from”."


class Lookup(BaseModel):
    url: str = Field(description="As people write it.")
    listed: bool
    reason: str | None
    message: str
    related: str | None = Field(description="Its target, canonical, original or base.")
    fixes: list[Fix]


def url_typed(site: Site, typed: str) -> str:
    """For a URL, with or without its scheme, or a path."""
    typed = typed.strip()
    host, slash, _ = typed.lower().partition("/")
    if not HAS_SCHEME.match(typed) and host:
        is_a_host = site.owns(f"https://{host}") or (slash and "." in host.strip("."))
        typed = f"https://{typed}" if is_a_host else f"/{typed}"
    if (address := site.address(typed)) is None:
        raise RefusalError(400, "That is not a web address. Enter a URL, or a path such as /about.")
    return site.url(typed) if address.startswith("/") else address


def _fixes(reason: Reason, address: str, related: str | None, options: Options, most_pages: int) -> list[Fix]:
    if reason in _KEPT or reason is Reason.NOT_INCLUDED:
        return [fix_of("keep" if reason in _KEPT else "include", address.replace(",/", "%2C/") + "$")]
    if option := _PATTERNS.get(reason):
        matching = " ".join(each for each in getattr(options, option) if Patterns([each]).match(address))
        label = f"Try again without “{label_of(option)}: {matching}”"
        return [Fix(label=label, option=option, value=matching, change="remove")]
    if reason is Reason.MAX_DEPTH or (reason is Reason.MAX_PAGES and options.max_pages != most_pages):
        return [Fix(label=f"Try again without “{label_of(reason)}”", option=reason, value="")]
    if reason is Reason.STOPPED:
        return [Fix(label="Crawl again", option=None, value=None)]
    if reason is Reason.CANONICAL_OFFSITE and related:
        return [fix_of("public_url", origin_of(related))]
    is_no_document = reason is Reason.NOT_HTML and not is_named_like_a_document(address)
    way_out = () if is_no_document or reason is Reason.MAX_PAGES else flat(EXPLANATIONS[reason].way_out)
    advised = {part.option: part.value for part in way_out if isinstance(part, Phrase)}
    return [fix_of(name, value if value in ("true", "false") else None) for name, value in advised.items() if name]


def _obstacle(history: History, address: str) -> tuple[Reason, str] | None:
    """For a URL that the crawl did not meet."""
    scope, stop = history.scope(), history.latest.summary["stop"]
    return scope.refusal(address) or scope.withheld(address) or ((Reason(stop), "") if stop in LIMITS else None)


def look_up(downloads: Downloads, typed: str, most_pages: int) -> Lookup:
    with downloads.history() as history:
        url = url_typed(history.site, typed)
        answer, address = why(history, url), history.site.address(url) or url
        line = history.line(history.id_of(address))
        obstacle = None if line else _obstacle(history, address)
    cause = (Reason(line.reason), line.detail) if line and line.reason else obstacle
    sentences, fixes = [], []
    if cause:
        reason, detail = cause
        is_a_guess = obstacle and reason in LIMITS
        meaning = meaning_of(reason, told_detail(detail).web)
        sentences = [f"{_UNLINKED} It may be {meaning}." if is_a_guess else f"The reason: {meaning}."]
        sentences.append(in_the_forms_words(EXPLANATIONS[reason].way_out))
        fixes = _fixes(reason, address, answer.related, downloads.options, most_pages)
    elif not answer.listed:
        sentences = [_UNLINKED, _LINK_IT]
        fixes = [fix_of("start_urls", address)]
    sentences += (note for note in answer.notes if note.endswith(" is listed."))
    return Lookup(
        url=readable(answer.url),
        listed=answer.listed,
        reason=answer.reason,
        message=" ".join(sentences),
        related=answer.related and readable(answer.related),
        fixes=fixes,
    )
