"""Answers the site's requests from a folder, before any can reach a proxy, a cache or the network."""

import hashlib
import mimetypes
from email.utils import formatdate
from pathlib import Path
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from sitemapbot.crawl.built_files import Folder
from sitemapbot.middlewares.headers_only import HEADERS_ONLY
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.options import Options
from sitemapbot.urls.addresses import bare_host, origin_of
from sitemapbot.urls.file_types import is_named_like_a_document

FOLDER_SETTING = "SITEMAPBOT_FOLDER"
LIVE = "sitemapbot_live"
"""In a request's meta: it is for the site as it is served, and not for the folder."""

# Python's own table, so that no machine's settings change what is listed.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".xhtml": "application/xhtml+xml"}


def folder_setting(options: Options) -> tuple[str, str, bool]:
    return str(options.folder), options.url, options.documents


class FolderMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        root, url, self._wants_documents = crawler.settings[FOLDER_SETTING]
        self._folder = Folder(Path(root), url)
        self._most_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Response | None:
        if bare_host(origin := origin_of(request.url)) != bare_host(self._folder.origin) or LIVE in request.meta:
            return None  # what a rendered page loads, or a sitemap that the user has named
        request.meta["dont_cache"] = True
        try:
            found = self._folder.find(request.url.removeprefix(origin))
            if found is None:
                return Response(request.url, 404)
            if found.is_dir():
                path, mark, query = request.url.partition("?")
                return Response(request.url, 301, {"Location": f"{path}/{mark}{query}"})
            return self._file(request, found)
        except OSError as error:
            raise IgnoreRequest(f"cannot read {error.filename}: {error.strerror}") from None

    def _file(self, request: Request, file: Path) -> Response:
        """Never a 304: a build may give every file the same time, whatever has changed."""
        media_type, facts = _TYPES.get(file.suffix.lower(), "application/octet-stream"), file.stat()
        headers = {"Content-Type": media_type, "Content-Length": str(facts.st_size)}
        if not is_named_like_a_document(request.url):
            headers["Last-Modified"] = formatdate(facts.st_mtime, usegmt=True)
        elif self._wants_documents:  # its time would move with every build
            with file.open("rb") as opened:
                headers["ETag"] = hashlib.file_digest(opened, "sha256").hexdigest()
        is_read = not request.meta.get(HEADERS_ONLY) and ("html" in media_type or request.meta.get(ANY_TYPE))
        if is_read and 0 < request.meta.get("download_maxsize", self._most_bytes) < facts.st_size:
            raise DownloadCancelledError
        return Response(request.url, 200, headers, file.read_bytes() if is_read else b"")
