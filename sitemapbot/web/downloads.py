"""A finished crawl's files. The zip and the reports are made when they are first asked for."""

import asyncio
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile

from sitemapbot.options import Options
from sitemapbot.reports.formats import FORMATS, encoding_of
from sitemapbot.reports.report import report
from sitemapbot.sitemaps.xml_files import stem_of
from sitemapbot.store.history import History, find_history
from sitemapbot.store.store import state_of
from sitemapbot.urls.spelling import path_of
from sitemapbot.web.events import ZIP_NAME

REPORTS = {f"report.{form}": form for form in FORMATS}
_PLAIN_NAME = re.compile(r"\w[\w .,+=@()~-]{0,59}")
_ROUTES = {"events", "why", "report", ZIP_NAME}


def usual_name(options: Options) -> str:
    return f"sitemap.{next(form for form in ('xml', 'txt', 'html') if form in options.formats)}"


def sitemap_name(options: Options) -> str | None:
    """The one that it will be served under. None if the main file cannot have that."""
    usual = usual_name(options)
    name = unquote(path_of(options.sitemap_url or "").rpartition("/")[2]) or usual
    form = next((form for form in (".txt", ".html") if name.endswith(form)), ".xml")
    return name if _PLAIN_NAME.fullmatch(name) and usual.endswith(form) and stem_of(name) not in _ROUTES else None


class Downloads:
    def __init__(self, folder: Path, options: Options) -> None:
        self.sitemap = folder / "www" / (sitemap_name(options) or "")
        self.sitemap.parent.mkdir()
        own = {"output": str(self.sitemap), "state": str(folder / "state")}
        if (served := options.sitemap_url) and served.endswith("/") and "?" not in served:
            own["sitemap_url"] = served + self.sitemap.name
        self.options = options.model_copy(update=own)
        """They keep the crawl inside the folder."""
        self._folder = folder
        self._making = asyncio.Lock()

    def history(self) -> closing[History]:
        return closing(find_history(state_of(self.options), None))

    async def find(self, name: str) -> Path | None:
        if name != ZIP_NAME and name not in REPORTS:
            return next((file for file in self.sitemap.parent.iterdir() if file.name == name), None)
        path = self._folder / name
        async with self._making:
            if not path.exists():
                await asyncio.to_thread(self._make, path)
        return path

    def _make(self, path: Path) -> None:
        staged = path.with_suffix(".part")
        if form := REPORTS.get(path.name):
            with self.history() as history:
                text = FORMATS[form](report(history))
            staged.write_bytes(text.encode(encoding_of(form)))
        else:
            with ZipFile(staged, "w", ZIP_DEFLATED) as archive:
                for file in sorted(self.sitemap.parent.iterdir()):
                    archive.write(file, file.name)
        staged.replace(path)
