"""Options from a TOML file and from the environment."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

from sitemapbot.errors import OptionsError

SECRET_VARIABLES = {"auth": "SITEMAPBOT_AUTH", "headers": "SITEMAPBOT_HEADERS", "indexnow": "SITEMAPBOT_INDEXNOW"}

_MAX_CHARACTERS = 1024 * 1024
_NUMBERS = ("max_pages", "max_depth", "concurrency", "workers", "delay", "timeout", "urls_per_file")
_PATHS = ("output", "state", "ca_file", "from_sitemap", "html_template")


def _read(path: Path) -> dict[str, object]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_CHARACTERS + 1)
        if len(text) > _MAX_CHARACTERS:
            raise OptionsError(f"The config {path} is over 1 MiB.")
        values = tomllib.loads(text)
    except OSError as error:
        raise OptionsError(f"Cannot read the config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise OptionsError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OptionsError(f"The config {path} is not valid TOML: {error}.") from None
    for name, value in values.items():
        if isinstance(value, dict) and name != "headers":
            raise OptionsError(f"The config {path} has a table [{name}]. Options go at the top of the file.")
        if isinstance(value, bool) and name in _NUMBERS:
            raise OptionsError(f"In the config {path}, {name} must be a number.")
    return values


def _is_path(name: str, value: object) -> bool:
    is_text = name in _PATHS and isinstance(value, str) and "://" not in value and not value.startswith("~")
    return is_text and str(value).lower() not in ("", "-", "true", "false")


def with_config_and_environment(arguments: Mapping[str, object]) -> dict[str, object]:
    values: dict[str, object] = {}
    if config := arguments.get("config"):
        path = Path(os.path.expanduser(str(config)))  # noqa: PTH111 - pathlib raises for an unknown user
        # Relative to the file, so that it means the same from cron as from a shell.
        values = {
            name: str(path.parent / str(value)) if _is_path(name, value) else value
            for name, value in _read(path).items()
        }
    secrets = {name: secret for name, variable in SECRET_VARIABLES.items() if (secret := os.environ.get(variable))}
    return values | secrets | dict(arguments)
