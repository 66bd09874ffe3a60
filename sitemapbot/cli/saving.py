"""The file that `-o` names, for `check`, `compare` and `report`."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from sitemapbot.errors import Code, OptionsError, SitemapError
from sitemapbot.reports.formats import encoding_of, write_csv


def output_path(output: str | None, suffixes: Collection[str], read: str | None) -> Path | None:
    """Refuses now what would otherwise fail after all the requests."""
    if output is None:
        return None
    path = Path(output)
    if path.suffix.lower() not in suffixes:
        raise OptionsError(f"Cannot tell the format of {output}. Its name must end in {' or '.join(suffixes)}")
    if read and path.exists() and Path(read).exists() and path.samefile(read):
        raise OptionsError(f"-o would replace {read}, which is to be read. Name another file.", code=Code.OUTPUT)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise OptionsError(f"Cannot write {output}: check that its folder exists, and is writable.", code=Code.OUTPUT)
    return path


@contextmanager
def _writing(path: Path, form: str, quiet: bool) -> Iterator[TextIO]:
    try:
        with path.open("w", encoding=encoding_of(form), errors="replace", newline="") as file:
            yield file
    except OSError as error:
        raise SitemapError(f"Cannot write {path}: {error.strerror}.", code=Code.OUTPUT) from error
    if not quiet:
        click.echo(f"Wrote {path}", err=True)


def save(path: Path, text: str, form: str, *, quiet: bool = False) -> None:
    with _writing(path, form, quiet) as file:
        file.write(text)


def save_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]], *, quiet: bool) -> None:
    with _writing(path, "csv", quiet) as file:
        write_csv(file, header, rows)
