"""The command that adds an extra to this installation. None names sitemapbot alone, as it is not on PyPI."""

import json
import re
import shlex
import sys
import tomllib
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

# As in pyproject.toml, which an egg on Scrapyd does not have.
EXTRAS = {
    "notify": ["apprise>=1.9"],
    "postgres": ["psycopg[binary]>=3.2"],
    "render": ["scrapy-playwright>=0.0.48,<0.1"],
    "web": ["starlette>=1.0", "uvicorn>=0.35"],
    "remote": ["fsspec>=2025.3", "s3fs>=2025.3"],
    "sftp": ["paramiko>=3.4"],
}


def _source() -> str:
    """The repository, folder or wheel that it was installed from, less any token."""
    records = (installed.read_text("direct_url.json") for installed in distributions(name="sitemapbot"))
    origin = json.loads(next(records, None) or "{}")
    url = re.sub(r"^(https?://)[^/]*@", r"\1", origin.get("url", ""))
    if vcs := origin.get("vcs_info"):
        return "@".join(filter(None, [f"{vcs['vcs']}+{url}", vcs.get("requested_revision")]))
    return url


def _command(extra: str) -> list[str]:
    home, packages = Path(sys.prefix), EXTRAS[extra]
    if (home / "pipx_metadata.json").exists() and home.parent.name == "venvs":
        return ["pipx", "inject", home.name, *packages]
    # uv makes a tool's environment anew from its command, so that has to name all that is wanted.
    if (receipt := home / "uv-receipt.toml").exists() and (source := _source()):
        tool, *others = tomllib.loads(receipt.read_text(encoding="utf-8"))["tool"]["requirements"]
        if not others:
            extras = ",".join(sorted({*tool.get("extras", ()), extra}))
            return ["uv", "tool", "install", f"sitemapbot[{extras}] @ {source}"]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", *packages]
    if home.parent.name.startswith("archive-v") and (source := _source()):  # uv's cache
        return ["uvx", "--from", f"sitemapbot[{extra}] @ {source}", "sitemapbot", "..."]
    return ["uv", "pip", "install", "--python", sys.executable, *packages]


def needs_extra(extra: str) -> str:
    """The end of a sentence about what is missing."""
    words = map(shlex.quote, _command(extra))
    if sys.platform == "win32":  # cmd knows only double quotes
        words = (f'"{word}"' if {*word} & {*" <>[,"} else word for word in _command(extra))
    return f'needs the extra "{extra}". Run: {" ".join(words)}'
