"""The OpenAPI description, made from the routes and their pydantic models."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import compile_path

from sitemapbot import __version__
from sitemapbot.web.events import Refusal
from sitemapbot.web.streaming import ID_HEADER, NDJSON

Endpoint = Callable[[Request], Awaitable[Response]]
Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_TEXT = {"type": "string"}


class Operation(NamedTuple):
    method: str
    path: str
    endpoint: Endpoint
    summary: str
    answer: str
    status: int = 200
    body: type[BaseModel] | None = None
    """With one, it starts a crawl, and so needs the token."""
    events: object = None
    """The union of the models that it streams."""
    gives: type[BaseModel] | None = None
    counts: tuple[str, ...] = ()
    """Query parameters that are whole numbers."""
    texts: tuple[str, ...] = ()
    """Query parameters that must be given."""


def _reference(model: type) -> Json:
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def _described(operation: Operation, schemas: Json, needs_token: bool) -> Json:
    answer: Json = {"description": operation.answer}
    refused = {"description": "Refused.", "content": {"application/json": {"schema": _reference(Refusal)}}}
    names = compile_path(operation.path)[2]
    described: Json = {
        "summary": operation.summary,
        "parameters": [
            *({"name": name, "in": "path", "required": True, "schema": _TEXT} for name in names),
            *({"name": name, "in": "query", "schema": {"type": "integer", "minimum": 0}} for name in operation.counts),
            *({"name": name, "in": "query", "required": True, "schema": _TEXT} for name in operation.texts),
        ],
        "responses": {str(operation.status): answer, "4XX": refused},
    }
    if operation.body:
        body = operation.body.model_json_schema(ref_template=_REFERENCE)
        schemas |= body.pop("$defs", {})
        described["security"] = [{"token": []}] if needs_token else []
        described["requestBody"] = {"required": True, "content": {"application/json": {"schema": body}}}
    if operation.gives:
        answer["content"] = {"application/json": {"schema": _reference(operation.gives)}}
    if operation.events:
        answer["headers"] = {ID_HEADER: {"schema": _TEXT}}
        answer["content"] = {NDJSON: {"schema": {"oneOf": list(map(_reference, get_args(operation.events)))}}}
    return described


def describe(operations: Iterable[Operation], *, needs_token: bool) -> Json:
    models = [Refusal, *(model for operation in operations for model in get_args(operation.events))]
    models += [operation.gives for operation in operations if operation.gives]
    schemas = models_json_schema([(model, "serialization") for model in models], ref_template=_REFERENCE)[1]["$defs"]
    return {
        "openapi": "3.1.0",
        "info": {"title": "sitemapbot", "version": __version__},
        "paths": {each.path: {each.method.lower(): _described(each, schemas, needs_token)} for each in operations},
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
