"""The OpenAPI description, made from the options model and the event models."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from sitemapbot import __version__
from sitemapbot.options import Options
from sitemapbot.web import portuguese
from sitemapbot.web.asking import ALLOWED, ceilings
from sitemapbot.web.downloads import REPORTS
from sitemapbot.web.events import ZIP_NAME, Event
from sitemapbot.web.policy import Policy
from sitemapbot.web.streaming import ID_HEADER, NDJSON

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_TEXT = {"type": "string"}


class Refusal(BaseModel):
    error: str
    field: str | None


def _reference(model: type) -> Json:
    return {"$ref": _REFERENCE.format(model=model.__name__)}


_REFUSED = {"4XX": {"description": "Refused.", "content": {"application/json": {"schema": _reference(Refusal)}}}}


def _body(options: Json, option_of: Mapping[str, str], max_pages: int) -> Json:
    narrowed = {
        name: {"type": "integer", "minimum": 1, "maximum": most, "default": Options.model_fields[name].default or most}
        for name, most in ceilings(max_pages).items()
    } | {
        "from_sitemap": {
            "anyOf": [{"type": "boolean"}, {"type": "string", "pattern": "^https?://"}],
            "description": "Also start from the site's existing sitemaps, or from the URL named.",
        }
    }
    properties = {field: options["properties"][name] | narrowed.get(name, {}) for field, name in option_of.items()}
    return {"type": "object", "properties": properties, "required": ["url"], "additionalProperties": False}


def _crawling(summary: str, body: Json, events: object, policy: Policy) -> Json:
    stream = {
        "description": "One event on each line. The crawl ends if the connection does.",
        "headers": {ID_HEADER: {"schema": _TEXT}},
        "content": {NDJSON: {"schema": {"oneOf": list(map(_reference, get_args(events)))}}},
    }
    return {
        "summary": summary,
        "security": [{"token": []}] if policy.token else [],
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "responses": {"200": stream, **_REFUSED},
    }


def _on_a_crawl(summary: str, status: str, answer: str, *names: str) -> Json:
    return {
        "summary": summary,
        "parameters": [{"name": name, "in": "path", "required": True, "schema": _TEXT} for name in names],
        "responses": {status: {"description": answer}, **_REFUSED},
    }


def describe(policy: Policy) -> Json:
    options = Options.model_json_schema(ref_template=_REFERENCE)
    models = (*get_args(Event), *get_args(portuguese.Evento), Refusal)
    _, answers = models_json_schema([(model, "serialization") for model in models], ref_template=_REFERENCE)
    english = _body(options, {name: name for name in ALLOWED}, policy.max_pages)
    translated = _body(options, portuguese.OPTION_OF, portuguese.most_pages(policy))
    files = f"Get one of the `end` event's files, or {', '.join([ZIP_NAME, *REPORTS])}"
    return {
        "openapi": "3.1.0",
        "info": {"title": "sitemapbot", "version": __version__},
        "paths": {
            "/api/crawl": {"post": _crawling("Crawl a site", english, Event, policy)},
            "/api/rastrear": {"post": _crawling("Crawl a site, in Portuguese", translated, portuguese.Evento, policy)},
            "/api/crawls/{id}/stop": {
                "post": _on_a_crawl("Stop, and keep the pages found so far", "202", "The stream will end.", "id")
            },
            "/api/crawls/{id}/{name}": {"get": _on_a_crawl(files, "200", "The file.", "id", "name")},
        },
        "components": {
            "schemas": options["$defs"] | answers["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
