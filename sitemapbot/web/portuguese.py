"""`/api/rastrear`: the same crawl, in the words of an existing Portuguese client."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from sitemapbot.options import Options
from sitemapbot.output.xml import MAX_ENTRIES
from sitemapbot.web.asking import check_names, options_from
from sitemapbot.web.crawl import Crawl
from sitemapbot.web.events import EndEvent, Event, PageEvent
from sitemapbot.web.policy import Policy, RefusalError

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
    except RefusalError as error:
        message = re.sub("|".join(_FIELD_OF), lambda found: _FIELD_OF[found[0]], str(error))
        raise RefusalError(error.status, message, _FIELD_OF.get(error.field or "")) from None


def translate(event: Event, crawl: Crawl) -> Evento:
    if isinstance(event, PageEvent):
        return Pagina(tipo="pagina", loc=event.loc, titulo=event.title, total=event.total)
    if isinstance(event, EndEvent):
        xml = crawl.downloads.sitemap.read_text(encoding="utf-8")
        return Fim(tipo="fim", paginas=event.pages, motivo=_MOTIVOS[event.stop], xml=xml)
    return Erro(tipo="erro", mensagem=event.message)
