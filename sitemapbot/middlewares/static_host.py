"""Answers the site's requests from a folder, before any can reach a proxy, a cache or the network."""

import hashlib
import mimetypes
import re
from datetime import UTC, datetime
from email.utils import formatdate
from functools import cached_property
from pathlib import Path
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from w3lib.encoding import html_to_unicode

from sitemapbot.crawl.built_files import Folder
from sitemapbot.middlewares.headers_only import HEADERS_ONLY
from sitemapbot.middlewares.html_only import ANY_TYPE
from sitemapbot.options import Options
from sitemapbot.page.facts import Mark
from sitemapbot.page.reader import Answer, Reader
from sitemapbot.urls.addresses import Site, bare_host, origin_of
from sitemapbot.urls.file_types import extension_of, is_named_like_a_document
from sitemapbot.urls.spelling import path_of, resolve

FOLDER_SETTING = "SITEMAPBOT_FOLDER"
LIVE = "sitemapbot_live"
"""In a request's meta: it is for the site as it is served, and not for the folder."""
SERVED_WITH_A_SLASH = "sitemapbot_slash"
"""In a response's flags: its URL, from which relative links start, has a slash that the request's lacks."""

# Python's own table, so that no machine's settings change what is listed.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".xhtml": "application/xhtml+xml"}
_RELATIVE_LINK = re.compile(
    rb"""<\w++\s[^<>]*?(?<![\w?&])(?:href|src|srcset|url)=["']?+(?![/#?]|[\w+.-]*+:)([^\s"'<>]+)""", re.I
)


def _type_of(file: Path) -> str:
    return _TYPES.get(file.suffix.lower(), "application/octet-stream")


def folder_setting(options: Options) -> tuple[str, str, bool, bool]:
    return str(options.folder), options.url, options.documents, options.render != "never"


class FolderMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        root, url, self._wants_documents, self._renders = crawler.settings[FOLDER_SETTING]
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
            return self._answer(request, request.url.removeprefix(origin))
        except OSError as error:
            raise IgnoreRequest(f"cannot read {error.filename}: {error.strerror}") from None

    def _answer(self, request: Request, address: str) -> Response:
        action = self._folder.action_at(address)
        if action and action.status != 200:
            return Response(request.url, action.status, {"Location": action.to})
        if self._folder.is_passed_on(address):
            return Response(request.url, 404)
        if not action and (file := self._folder.find(address)):
            response = self._file(request, file)
            if self._needs_a_slash(path_of(address), file, response.body):
                path, mark, query = request.url.partition("?")
                return response.replace(url=f"{path}/{mark}{query}", flags=[SERVED_WITH_A_SLASH])
            return response
        file = self._folder.find(action.to) if action else self._shell if self._folder.covers(address) else None
        # A page in place of an image, a script or robots.txt would only hide that it is missing.
        wants_a_file = request.meta.get(HEADERS_ONLY) or request.meta.get(ANY_TYPE)
        wanted = _TYPES.get(f".{extension_of(address)}", "html") if wants_a_file else "html"
        if file is None or ("html" in _type_of(file) and "html" not in wanted):
            return Response(request.url, 404)
        return self._file(request, file)

    def _needs_a_slash(self, path: str, file: Path, body: bytes) -> bool:
        """At `/blog`, the relative links of `blog/index.html` start from `/blog/`, unless more of them work without."""
        if path.endswith(("/", f"/{file.name}")) or not self._folder.is_an_index(file):
            return False
        url = self._folder.origin + path
        hrefs = {href.decode(errors="replace") for href in _RELATIVE_LINK.findall(body)}
        slashed, bare = ({to[1] for href in hrefs if (to := resolve(href, base))} for base in (f"{url}/", url))
        working = set(filter(self._folder.file_at, slashed ^ bare))
        return slashed != bare and len(slashed & working) >= len(bare & working)

    @cached_property
    def _shell(self) -> Path | None:
        """The page that an app's host sends for a path with no file. Only its scripts can tell routes apart."""
        if not self._renders:
            return None
        if (named := self._folder.shell()) or not (start := self._folder.find(self._folder.home)):
            return named
        answer = Answer("/", 200, {}, datetime.now(UTC), html_to_unicode(None, start.read_bytes())[1])
        return start if Reader(Site(self._folder.origin)).read(answer).marks & Mark.SCRIPT_SHELL else None

    def _file(self, request: Request, file: Path) -> Response:
        """Never a 304: a build may give every file the same time, whatever has changed."""
        media_type, facts = _type_of(file), file.stat()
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
