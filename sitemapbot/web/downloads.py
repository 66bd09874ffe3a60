"""A finished crawl's files. The zip and the reports are made when they are first asked for."""

import asyncio
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sitemapbot.options import Options
from sitemapbot.reports.formats import FORMATS, encoding_of
from sitemapbot.reports.report import report
from sitemapbot.store.history import find_history
from sitemapbot.store.store import state_of
from sitemapbot.web.events import ZIP_NAME

REPORTS = {f"report.{form}": form for form in FORMATS}


class Downloads:
    def __init__(self, folder: Path, options: Options) -> None:
        self.sitemap = folder / "www" / "sitemap.xml"
        self.sitemap.parent.mkdir()
        self.options = options.model_copy(update={"output": str(self.sitemap), "state": str(folder / "state")})
        """They keep the crawl inside the folder."""
        self._folder = folder
        self._making = asyncio.Lock()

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
            with closing(find_history(state_of(self.options), None)) as history:
                text = FORMATS[form](report(history))
            staged.write_bytes(text.encode(encoding_of(form)))
        else:
            with ZipFile(staged, "w", ZIP_DEFLATED) as archive:
                for file in sorted(self.sitemap.parent.iterdir()):
                    archive.write(file, file.name)
        staged.replace(path)
