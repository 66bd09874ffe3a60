"""A crawl's problems as the page shows them: in the words of its form, with buttons for the ways out."""

from collections.abc import Iterator
from dataclasses import replace

from sitemapbot.errors import Code, Phrase, Problem, SitemapError, Words, named, use
from sitemapbot.fetch.browser.chromium import find_chromium
from sitemapbot.options import Options, as_typed, options_with
from sitemapbot.options.traits import SECRET
from sitemapbot.reasons import EXPLANATIONS, Reason
from sitemapbot.reports.display import sentence
from sitemapbot.text import readable
from sitemapbot.web.events import EndEvent, ErrorEvent, Event, Fix, Note, PageEvent
from sitemapbot.web.form import label_of, shown
from sitemapbot.web.jobs import Crawl
from sitemapbot.web.requests import ALLOWED

_SERVERS_FAULTS = {Code.UNEXPECTED, Code.HOOK, Code.NOT_INSTALLED, Code.BAD_SETTING, Code.STORE_BUSY}
_SERVERS_FAULT = "Something went wrong on this server. Try again, or ask its operator: its log says why."
_NO_BROWSER = "This server has no browser. Its operator can install one."
_SAME_OVER_HTTP = {EXPLANATIONS[reason].way_out[0] for reason in (Reason.UNKNOWN_HOST, Reason.PRIVATE_ADDRESS)}
_ADDED_TO = ("keep", "include", "start_urls")
_BUTTONS = {
    ("render", "auto"): "Try again in a browser",
    ("render", "never"): "Try again without a browser",
    ("from_sitemap", "true"): "Crawl again, with its pages too",
}


class AdvisedPage(PageEvent):
    readable_url: str


class AdvisedEnd(EndEvent):
    notes: list[Note]


class AdvisedError(ErrorEvent):
    notes: list[Note]


Advised = AdvisedPage | AdvisedEnd | AdvisedError


def _can_render() -> bool:
    try:
        find_chromium()
    except SitemapError:
        return False
    return True


def flat(words: Words) -> Words:
    nested = (flat(part.parts) if isinstance(part, Phrase) and part.parts else (part,) for part in words)
    return tuple(part for parts in nested for part in parts)


def _value_of(phrase: Phrase) -> str | None:
    """None for a mere example."""
    is_example = phrase.value is None or phrase.value.isupper() or phrase.option in options_with(SECRET)
    return None if is_example else phrase.value


def _worded(part: str | Phrase) -> str:
    if isinstance(part, str):
        return part
    option, value = part.option or "", _value_of(part)
    if part.value is None and part != named(option):
        return part.web
    if option == "url" and value:
        return value
    return f"“{label_of(option)}: {shown(option, value)}”" if value else f"“{label_of(option)}”"


def in_the_forms_words(words: Words) -> str:
    return sentence("".join(map(_worded, flat(words))))


def fix_of(option: str, value: str | None) -> Fix:
    if value is None:
        label = f"Go to “{label_of(option)}”"
    else:
        label = f"Try {value}" if option == "url" else f"Try again with {_worded(use(option, readable(value)))}"
    label = _BUTTONS.get((option, value or ""), label)
    return Fix(label=label, option=option, value=value, change="add" if option in _ADDED_TO else "set")


def note_on_field(problem: Problem) -> Note:
    """For a value that was refused."""
    fixes = [fix_of(problem.option, None)] if problem.option else []
    return Note(code=problem.code, level=problem.level, message=in_the_forms_words(problem.words), fixes=fixes)


def _fixes(problem: Problem, options: Options) -> Iterator[Fix]:
    values: dict[str | None, str | None] = {}
    for part in problem.words:
        if isinstance(part, Phrase):
            values.setdefault(part.option, _value_of(part))
    if problem.code is not Code.MARKUP:  # its option only says where the fault is
        values.setdefault(problem.option, None)
    for option, value in values.items():
        if option and option in ALLOWED and (value is None or value != as_typed(getattr(options, option))):
            yield fix_of(option, value)


def _may_lack_https(problem: Problem, start: str) -> bool:
    is_on_https = start.startswith("https:") and (problem.url or "").startswith("https:")
    return problem.code is Code.UNREACHABLE and is_on_https and _SAME_OVER_HTTP.isdisjoint(problem.words)


def note_for(problem: Problem, options: Options) -> Note:
    def note(message: str, *fixes: Fix) -> Note:
        return Note(code=problem.code, level=problem.level, message=message, fixes=list(fixes))

    problem = replace(problem, words=flat(problem.words))
    if problem.code is Code.NOT_INSTALLED and problem.option == "render":
        return note(_NO_BROWSER, fix_of("render", "never"))
    if _may_lack_https(problem, options.url):
        has_secrets = any(getattr(options, name) for name in options_with(SECRET))
        risk = ", where your login would travel unencrypted" if has_secrets else ""
        over_http = use("url", "http" + options.url.removeprefix("https"))
        problem = replace(problem, words=(*problem.words, " If it has no https, try ", over_http, risk, "."))
    message, fixes = in_the_forms_words(problem.words) or problem.message, list(_fixes(problem, options))
    if problem.code in _SERVERS_FAULTS or (problem.option and not fixes and problem.option not in ALLOWED):
        return note(_SERVERS_FAULT)
    if any(fix.option == "render" for fix in fixes) and not _can_render():
        return note(f"{message} {_NO_BROWSER}")
    return note(message, *fixes)


def with_notes(event: Event, crawl: Crawl) -> Advised:
    if isinstance(event, PageEvent):
        return AdvisedPage(**dict(event), readable_url=readable(event.loc))
    notes = [note_for(problem, crawl.options) for problem in crawl.problems]
    if isinstance(event, ErrorEvent):
        return AdvisedError(**dict(event), notes=notes)
    if event.existing_sitemap:
        what = f"This site already has a sitemap, {event.existing_sitemap}. It may list pages that no link leads to."
        notes.append(
            Note(code="existing_sitemap", level="warning", message=what, fixes=[fix_of("from_sitemap", "true")])
        )
    left_out = [row.model_copy(update={"example": readable(row.example)}) for row in event.left_out]
    return AdvisedEnd(**dict(event.model_copy(update={"left_out": left_out})), notes=notes)
