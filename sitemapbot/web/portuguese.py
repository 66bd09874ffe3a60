"""`/api/rastrear`: the same crawl, in the words of an existing Portuguese client."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from sitemapbot.errors import OptionsError, Phrase, Problem, named
from sitemapbot.options import Options
from sitemapbot.sitemaps.xml import MAX_ENTRIES
from sitemapbot.web.events import EndEvent, Event, PageEvent
from sitemapbot.web.jobs import Crawl
from sitemapbot.web.policy import Policy
from sitemapbot.web.requests import check_names, options_from

OPTION_OF = {"url": "url", "maxPaginas": "max_pages", "profundidadeMax": "max_depth"}

_FIELD_OF = {option: field for field, option in OPTION_OF.items()}
_MOTIVOS = {
    "finished": "concluido",
    "max_pages": "max-paginas",
    "max_depth": "profundidade-max",
    "stopped": "interrompido",
    "time_limit": "tempo-max",
}


class Pagina(BaseModel):
    tipo: Literal["pagina"]
    loc: str
    titulo: str
    total: int


class Fim(BaseModel):
    tipo: Literal["fim"]
    paginas: int
    motivo: str
    xml: str


class Erro(BaseModel):
    tipo: Literal["erro"]
    mensagem: str


Evento = Pagina | Fim | Erro


def most_pages(policy: Policy) -> int:
    """The answer has room for one file."""
    return min(policy.max_pages, MAX_ENTRIES)


def options_for(body: Mapping[str, object], policy: Policy) -> Options:
    check_names(body, OPTION_OF)
    try:
        return options_from({OPTION_OF[field]: value for field, value in body.items()}, most_pages(policy))
    except OptionsError as error:
        raise OptionsError.of_all(map(_with_field_names, error.problems)) from None


def _with_field_names(problem: Problem) -> OptionsError:
    renamed: dict[str | Phrase, Phrase] = {named(option): named(field) for field, option in OPTION_OF.items()}
    words = (renamed.get(part, part) for part in problem.words)
    return OptionsError(*words, code=problem.code, option=_FIELD_OF.get(problem.option or ""))


def translate(event: Event, crawl: Crawl) -> Evento:
    if isinstance(event, PageEvent):
        return Pagina(tipo="pagina", loc=event.loc, titulo=event.title, total=event.total)
    if isinstance(event, EndEvent):
        xml = crawl.downloads.sitemap.read_text(encoding="utf-8")
        return Fim(tipo="fim", paginas=event.pages, motivo=_MOTIVOS[event.stop], xml=xml)
    return Erro(tipo="erro", mensagem=event.message)
