"""Finds a Chromium, and says how it is started."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitemapbot.errors import Code, SitemapError
from sitemapbot.installation import needs_extra

if TYPE_CHECKING:  # the web server asks for a browser, and has no other use for Scrapy
    from scrapy.settings import BaseSettings

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# The first line is for windows that nobody sees, and costs two processes a page. This list replaces Playwright's.
_FEATURES_OFF = """
    InitialWebUI PreloadTopChromeWebUI SpareRendererForSitePerProcess WebUIOmniboxAimPopup WebUIOmniboxPopup
    AimEnabled AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable
    HttpsUpgrades MediaRouter NetworkTimeServiceQuerying OptimizationHints WebRtcHideLocalIpsWithMdns
""".split()
_FLAGS = (
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--js-flags=--max-old-space-size=1024",
    # The browser has no network: no name or address resolves, and WebRTC, which would not ask, needs a proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)


def _has_playwrights_own() -> bool:
    """Asking Playwright would cost its import and a process, even in a crawl that renders nothing."""
    cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright"
    return folder == "0" or any(Path(folder).expanduser().glob("chromium*"))  # 0 is inside the package


def _missing(message: str) -> SitemapError:
    return SitemapError(message, code=Code.NOT_INSTALLED, option="render")


def find_chromium(named: str | None = None) -> str | None:
    """None for Playwright's own. Fails, with the way to install it, when something that rendering needs is missing."""
    if sys.platform == "win32":
        raise _missing("render needs Linux or macOS. On Windows, run it in WSL.")
    if find_spec("scrapy_playwright") is None:
        raise _missing(f"render {needs_extra('render')}")
    program = named or next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None and not _has_playwrights_own():
        raise _missing(
            "render needs Chromium, and none was found. Install your system's (apt install chromium), "
            f"or Playwright's own: {sys.executable} -m playwright install chromium"
        )
    return program


def launch_options(settings: "BaseSettings") -> dict[str, Any]:
    theirs = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    return {
        "executable_path": find_chromium(theirs.get("executable_path")),
        "chromium_sandbox": os.geteuid() != 0,  # it cannot start as root
        "handle_sigint": False,  # Ctrl-C is for Scrapy, which then closes the browser
        **theirs,
        "args": [*_FLAGS, *theirs.get("args", ())],
    }
