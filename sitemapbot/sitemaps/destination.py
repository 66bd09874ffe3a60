"""Where the sitemap goes."""

import errno
import os
import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote
from urllib.request import url2pathname

from sitemapbot.errors import (
    Code,
    OptionsError,
    SitemapError,
    use,
)
from sitemapbot.options import Options
from sitemapbot.options.publishing import clash
from sitemapbot.options.values import HAS_SCHEME
from sitemapbot.sitemaps.batch import Batch, bears_our_mark
from sitemapbot.sitemaps.folder import Folder, LocalFolder, StandardOutput
from sitemapbot.sitemaps.html_files import HtmlPages
from sitemapbot.sitemaps.llms_file import LLMS_NAME, is_our_llms
from sitemapbot.sitemaps.reading import UnreadableSitemapError, published_urls, unpacked
from sitemapbot.sitemaps.remote import RemoteFolder
from sitemapbot.sitemaps.text_files import text_names
from sitemapbot.sitemaps.xml import is_marked, section_mark
from sitemapbot.sitemaps.xml_files import ending_of, needs_index, section_stem, stem_of
from sitemapbot.urls.addresses import origin_of

ROBOTS_NAME = "robots.txt"

_HOST = "%(host)s"
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _cannot_write(where: str, error: OSError) -> str:
    way_out = "The disk is full: free some space" if error.errno in _NO_SPACE else "Check output, and access to it"
    return f"Cannot write the sitemap to {where}: {str(error.strerror).rstrip('.')}. {way_out}."


class Destination:
    def __init__(self, options: Options) -> None:
        self._options = options
        host = re.sub(r"[^a-z0-9.-]", "_", origin_of(options.public_url or options.url).partition("://")[2])
        output = options.output.replace(_HOST, host)
        self._output = url2pathname(output.removeprefix("file://")) if output.startswith("file://") else output
        self._is_remote = HAS_SCHEME.match(self._output) is not None
        typed_name = self._output.rpartition("/")[2] if self._is_remote else PurePath(self._output).name
        self._served_name = "sitemap.xml" if output == "-" else typed_name
        self._path = None
        if output != "-" and not self._is_remote:
            # Through a symbolic link, it is the file behind it that is replaced.
            self._path = Path(os.path.realpath(Path(self._output).expanduser()))
        self.name = self._path.name if self._path else self._served_name
        self.stem = stem_of(self.name)
        self.news_name = f"{self.stem}-news.xml"
        self.html = HtmlPages(options.html_template) if "html" in options.formats else None
        names = {"xml": self.name, "txt": f"{self.stem}.txt", "html": f"{self.stem}.html", "llms": LLMS_NAME}
        self._names = {form: name for form, name in names.items() if form in options.formats}
        self.main_name = next(iter(self._names.values()))
        """The file that stands for the run: the XML, if that is among the formats."""

    def _folder(self) -> Folder:
        if self._is_remote:
            return RemoteFolder(self._output.rpartition("/")[0], self.main_name)
        return LocalFolder(self._path.parent) if self._path else StandardOutput()

    def __str__(self) -> str:
        return self._folder().describe(self.main_name)

    @property
    def place(self) -> str:
        """Tells this output from one of the same name that another machine or process has."""
        if self._is_remote:
            return str(self)
        return f"{self} on {socket.gethostname()}" if self._path else f"{self} of process {os.getpid()}"

    @property
    def files(self) -> str:
        """How the names of all its files begin."""
        return self._folder().describe(self.stem)

    def _part_name(self, section_or_number: str) -> str:
        return section_stem(self.stem, section_or_number) + ending_of(self.name, gzip=self._options.gzip)

    def _section_files(self) -> dict[str, str]:
        sections = self._options.sections
        is_named = sections != "auto" and "xml" in self._options.formats
        return {section: self._part_name(section) for section in sections} if is_named else {}

    def foreseen_names(self) -> list[str]:
        """Of the files beside the main one, as far as the options tell; the HTML also without its ending."""
        options = self._options
        has_parts = "xml" in options.formats and (options.sections or needs_index(self.name, gzip=options.gzip))
        names = [name for form, name in self._names.items() if form != "xml"] + [*self._section_files().values()]
        names += [self.stem] * bool(self.html) + [ROBOTS_NAME] * options.robots_txt
        return names + [self._part_name("1")] * bool(has_parts) + [self.news_name] * bool(options.news)

    def check(self) -> None:
        """Refuses, before the crawl, what would fail after it."""
        options = self._options
        if len({name.casefold() for name in self._names.values()}) < len(self._names):
            raise OptionsError(
                "With several formats, output names the XML file, and the others go beside it.", option="output"
            )
        if options.robots_txt and not (self._path and {"xml", "txt"} & {*options.formats}):
            raise OptionsError("robots_txt needs a local file as output, in xml or txt.", option="robots_txt")
        try:
            if self._is_remote:
                self._check_remote()
            elif self._path:
                self._check_local(self._path)
            elif options.gzip or options.news or options.sections or len(options.formats) > 1:
                raise OptionsError(
                    "Standard output takes one plain file, so no gzip, news, sections or second format.",
                    option="output",
                )
            self._check_side_files()
            self._check_sections()
        except OSError as error:
            # A storage that is down tonight is no fault of the options.
            kind = SitemapError if error.errno in _NO_SPACE or self._is_remote else OptionsError
            raise kind(_cannot_write(str(self), error), code=Code.OUTPUT, option="output") from error

    def _check_side_files(self) -> None:
        """The user named only `output`, so a file beside it is replaced only if it is ours."""
        folder = self._folder()
        for name, is_written, is_ours in (
            (f"{self.stem}.html", self.html and self.name != f"{self.stem}.html", bears_our_mark),
            (self.news_name, self._options.news, bears_our_mark),
            (LLMS_NAME, "llms" in self._names, is_our_llms),
        ):
            if is_written and not self._options.overwrite:
                data = folder.read(name)
                if data is not None and not is_ours(data):
                    raise OptionsError(
                        f"{folder.describe(name)} was not written by sitemapbot. Move it, or use ",
                        use("overwrite", "true"),
                        ".",
                        code=Code.FOREIGN_FILE,
                    )

    def _check_sections(self) -> None:
        """Such a file may be a part of another sitemap, so `overwrite` does not replace it."""
        options, folder = self._options, self._folder()
        for section, name in self._section_files().items():
            if options.news and clash(section, ["news"]):
                what = f"The section {section} would share a file with the news sitemap, {self.news_name}."
                raise OptionsError(f"{what} Give it another name.", option="sections")
            with suppress(UnreadableSitemapError):
                if (data := folder.read(name)) is None or unpacked(data).endswith(section_mark(self.stem)):
                    continue
            raise OptionsError(
                f"{folder.describe(name)} was not written by sitemapbot as a section of {self.name}. "
                f"Move it, or give the section {section} another name.",
                code=Code.FOREIGN_FILE,
                option="sections",
            )

    def _check_remote(self) -> None:
        if not self.name or "/" not in self._output.partition("://")[2]:
            raise OptionsError("The output must end in a file's name, as in s3://bucket/sitemap.xml.", option="output")
        folder, trial = self._folder(), f".{self.name}.sitemapbot-trial"
        with tempfile.TemporaryDirectory() as staging:  # on Windows, a NamedTemporaryFile cannot be opened again
            (empty := Path(staging, "empty")).touch()
            folder.put(empty, trial)
        folder.remove(trial)

    def _check_local(self, path: Path) -> None:
        if _HOST in self._options.output:
            path.parent.mkdir(parents=True, exist_ok=True)
        if self._output.endswith(("/", os.sep)) or (path.exists() and not path.is_file()):
            raise OptionsError(
                f"The output {path} is not a file. Name one, such as {path / 'sitemap.xml'}.",
                code=Code.OUTPUT,
                option="output",
            )
        if not path.parent.is_dir():
            raise OptionsError(
                f"Cannot write the output {path}: there is no folder {path.parent}. Create it.",
                code=Code.OUTPUT,
                option="output",
            )
        if path.exists():
            path.open("ab").close()
        tempfile.TemporaryFile(dir=path.parent).close()

    def served_at(self, public_origin: str) -> str:
        name = self._served_name if self.main_name == self.name else self.main_name
        folder, home = self._options.folder, self._options.url if self._options.folder else f"{public_origin}/"
        if folder and self._path and self._path.is_relative_to(folder):
            name = self._path.with_name(name).relative_to(folder).as_posix()
        url = self._options.sitemap_url or home + quote(name)
        return public_origin + url if url.startswith("/") else url

    def holds_our_file(self) -> bool:
        """In doubt it does."""
        with suppress(OSError, UnreadableSitemapError):
            data = unpacked(self._folder().read(self.main_name) or b"")
            return b"<urlset" not in data or is_marked(data)
        return True

    def read(self, name: str) -> bytes | None:
        """A file that is there now. It may raise OSError."""
        return self._folder().read(name)

    def beside(self, name: str) -> Path:
        """For a local output. Of a symbolic link, the file behind it."""
        assert self._path is not None
        return Path(os.path.realpath(self._path.with_name(name)))

    def old_urls(self) -> Iterator[str]:
        """Those of the sitemap that is there now."""
        try:
            folder = self._folder()
            is_text = self.main_name.endswith(".txt") and self.main_name != self._names.get("llms")
            for name in text_names(self.stem, folder.names()) if is_text else [self.main_name]:
                yield from published_urls(folder.read, name)
        except OSError as error:
            raise SitemapError(
                f"Cannot read the old sitemap {self}: {error.strerror}. Nothing was changed.",
                code=Code.OUTPUT,
                option="output",
            ) from error

    @contextmanager
    def batch(self, elsewhere: Path | None = None) -> Iterator[Batch]:
        """Its files take their places if the body of the `with` does not raise."""
        batch = Batch(LocalFolder(elsewhere) if elsewhere else self._folder(), self.name)
        try:
            if elsewhere:
                elsewhere.mkdir(parents=True, exist_ok=True)
            yield batch
            if isinstance(batch.folder, StandardOutput) and len(batch.staged) > 1:
                raise SitemapError(
                    "This sitemap needs several files, so it cannot go to standard output. Name a file.",
                    code=Code.OUTPUT,
                    option="output",
                )
            batch.install()
        except OSError as error:
            raise SitemapError(
                _cannot_write(batch.folder.describe(self.main_name), error), code=Code.OUTPUT, option="output"
            ) from error
        finally:
            batch.discard()
