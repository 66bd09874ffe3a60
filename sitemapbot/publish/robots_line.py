"""Names the sitemap in the robots.txt beside it."""

import re
from dataclasses import replace
from pathlib import Path

from sitemapbot.errors import Code, warning
from sitemapbot.options import Options
from sitemapbot.reports.result import Summary
from sitemapbot.sitemaps.batch import Batch
from sitemapbot.sitemaps.destination import ROBOTS_NAME, Destination
from sitemapbot.sitemaps.folder import LocalFolder
from sitemapbot.urls.addresses import origin_of
from sitemapbot.urls.scope import Scope
from sitemapbot.urls.spelling import folder_of

_VALUE = re.compile(rb"(?:\A(?:\xef\xbb\xbf)?|[\r\n])[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", re.I)
_LINE_END = re.compile(rb"\r\n?|\n")


def with_sitemap(robots: bytes, url: str) -> bytes:
    """Corrects the one line that has the sitemap's path, or else adds one. Bytes, since no other may change."""
    lines = list(_VALUE.finditer(robots))
    if any(line[1] == url.encode() for line in lines):
        return robots
    host, _, path = url.partition("://")[2].partition("/")
    # A subdomain is another site, whose sitemap this one may name.
    subdomain = rf"(?!www\.)[^/]*\.{re.escape(host.removeprefix('www.'))}/"
    same_path = re.compile(rf"(?i:https?://|//)?+(?!{subdomain})(?:[^/]*/)?{re.escape(path)}".encode())
    wrong = [line for line in lines if same_path.fullmatch(line[1])]
    if len(wrong) == 1:
        return robots[: wrong[0].start(1)] + url.encode() + robots[wrong[0].end(1) :]
    end = found[0] if (found := _LINE_END.search(robots)) else b"\n"
    is_ended = not robots or robots.endswith((b"\r", b"\n"))
    return robots + (b"" if is_ended else end) + f"Sitemap: {url}".encode() + end


def _replace(path: Path, data: bytes) -> None:
    batch = Batch(LocalFolder(path.parent), path.name)
    try:
        batch.add(path.name, [data])
        batch.install()
    finally:
        batch.discard()


def name_in_robots(destination: Destination, scope: Scope, options: Options, summary: Summary) -> Summary:
    """A failure is a warning: the sitemap is in place."""
    url, path = destination.served_at(scope.site.public_origin), destination.beside(ROBOTS_NAME)
    is_at_root = folder_of(url) == f"{origin_of(url)}/"

    def left_alone(why: str) -> Summary:
        what = f"The sitemap was not named in {path}: {why}."
        return summary.warned_of(warning(what, code=Code.ROBOTS_TXT, option="robots_txt"))

    try:
        if not (path.exists() or options.folder) and (scope.robots.text.strip() or not options.robots):
            return left_alone("there is no such file, and a new one could hide the rules that the site serves")
        old = path.read_bytes() if path.exists() else b""
        if b"\0" in old:
            return left_alone("it is not UTF-8, so engines cannot read it. Save it as that")
        if (new := with_sitemap(old, url)) != old:
            _replace(path, new)
            summary = replace(summary, files=[*summary.files, str(path)])
    except OSError as error:
        return left_alone(str(error.strerror))
    return replace(summary, robots_line=None) if is_at_root else summary
