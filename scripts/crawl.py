"""Installs sitemapbot if need be, and crawls a site.

    python3 scripts/crawl.py [URL] [OPTION=VALUE ...]

With no URL, it serves the bundled example site on loopback and crawls that.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from environment import ROOT, prepare


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """The crawl's own log is the one to read."""


def crawl(options: list[str]) -> int:
    command = [str(prepare()), "-m", "scrapy", "crawl", "sitemap", *(f"-a{option}" for option in options)]
    with subprocess.Popen(command, env=os.environ | {"SCRAPY_SETTINGS_MODULE": "sitemapbot.settings"}) as process:
        # Ctrl-C reaches the crawl by itself, and the crawl decides when to end.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        return process.wait()


def crawl_example(options: list[str]) -> int:
    handler = partial(_QuietHandler, directory=str(ROOT / "example"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, tempfile.TemporaryDirectory() as state:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        # Its own file name, so that trying the example never replaces a real sitemap.
        example = [f"url=http://127.0.0.1:{server.server_port}/", f"state={state}", "output=sitemap-example.xml"]
        return crawl([*example, *options])


def main(arguments: list[str]) -> int:
    if any(argument.startswith("-") for argument in arguments):
        print(__doc__)
        return 0 if {"-h", "--help"} & set(arguments) else 2
    options = [argument if re.match(r"[\w-]+=", argument) else f"url={argument}" for argument in arguments]
    urls = sum(option.startswith("url=") for option in options)
    if urls > 1:
        print("Give one URL, and each option as OPTION=VALUE, in quotes if it holds a space.", file=sys.stderr)
        return 2
    return crawl(options) if urls else crawl_example(options)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
