"""A request's body as options. Only those with the trait WEB can be set."""

import json
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.requests import Request

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options, bad_value, no_such_option, options_with, switched_off
from sitemapbot.options.access import names_a_cookie_file
from sitemapbot.options.traits import SECRET, WEB
from sitemapbot.options.values import parse_web_url
from sitemapbot.web.downloads import sitemap_name, usual_name
from sitemapbot.web.policy import MAX_BODY_BYTES, MAX_CONCURRENCY, RefusalError

ALLOWED = options_with(WEB)
_ANY_URL: dict[str, object] = {"url": "https://example.com/"}


def ceilings(max_pages: int) -> dict[str, int]:
    return {"max_pages": max_pages, "concurrency": MAX_CONCURRENCY}


async def read_bytes(request: Request) -> bytes:
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            raise RefusalError(413, f"The request's body is over {MAX_BODY_BYTES // 1024} KiB.")
    return bytes(data)


async def read_body(request: Request) -> dict[str, Any]:
    """Without its nulls."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise RefusalError(415, "Send the options as JSON, with Content-Type: application/json.")
    data = await read_bytes(request)
    try:
        body = json.loads(data)
        json.dumps(body, ensure_ascii=False).encode()  # JSON can spell half a character
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RefusalError(400, 'The body must be a JSON object, such as {"url": "https://example.com/"}.')
    return {name: value for name, value in body.items() if value is not None}


def check_names(body: Mapping[str, object], known: Collection[str]) -> None:
    for name in body:
        if name in Options.model_fields and name not in known:
            raise OptionsError(f"The option {name} cannot be set here.", option=name)
        if name not in known:
            raise no_such_option(name, known)


def _checked(name: str, value: object) -> object:
    """Refuses what an option takes only from the machine's own user, such as a file."""
    if name == "from_sitemap":
        if value not in (True, False, "true", "false") and not str(value).startswith(("http://", "https://")):
            raise ValueError("must be true, false or a URL that starts with http:// or https://")
    elif isinstance(value, bool) and Options.model_fields[name].annotation is not bool:
        raise ValueError("cannot be true or false")
    if name == "cookies" and value and names_a_cookie_file(str(value)):
        raise ValueError("must be 'name=value; ...', or the text of a cookies.txt")
    if name == "url" and not (value and isinstance(value, str)):
        raise ValueError("is required, as text")
    # With its scheme, it cannot be taken for a folder.
    return parse_web_url(str(value)).href if name == "url" else value


def options_from(body: Mapping[str, object], max_pages: int) -> Options:
    """Raises every fault at once: a bad value is set aside, so that the others can still be judged."""
    check_names(body, ALLOWED)
    values, faults = switched_off(SECRET), list[OptionsError]()  # the operator's own are not for a client's site
    for name, value in ({"url": ""} | dict(body)).items():
        try:
            values[name] = _checked(name, value)
        except ValueError as error:
            faults.append(bad_value(name, str(error)))
    try:
        options = Options.parse(_ANY_URL | values)
    except OptionsError as error:
        faults += (OptionsError(*problem.words, option=problem.option) for problem in error.problems)
        bad = {problem.option for problem in error.problems}
        options = Options.parse(_ANY_URL | {name: values[name] for name in values.keys() - bad})
    for name, ceiling in ceilings(max_pages).items():
        if (getattr(options, name) or 0) > ceiling:
            faults.append(bad_value(name, f"this server allows at most {ceiling:,}"))
    if not sitemap_name(options):
        faults.append(bad_value("sitemap_url", f"must end in a name for the file, such as {usual_name(options)}"))
    if faults:
        raise OptionsError.of_all(faults)
    return options.model_copy(update={"max_pages": options.max_pages or max_pages})


def body_model(title: str, option_of: Mapping[str, str], max_pages: int) -> type[BaseModel]:
    """Describes what `options_from` accepts."""
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in Options.model_fields.items()}
    for name, most in ceilings(max_pages).items():
        field = Options.model_fields[name]
        fields[name] = int, Field(field.default or most, ge=1, le=most, description=field.description)
    seeds = Field(None, description="Also start from the site's sitemap, or this URL. By default, if it has its own.")
    fields["from_sitemap"] = bool | Annotated[str, Field(pattern="^(https?://|true$|false$)")] | None, seeds
    fields["cookies"] = str | None, Field(None, description="`name=value; ...`, or the text of a Netscape cookies.txt.")
    allowed = {field: fields[name] for field, name in option_of.items()}
    return create_model(title, __config__=ConfigDict(extra="forbid"), **allowed)
