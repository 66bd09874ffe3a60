"""The further processes that `workers` asks for. They only fetch, and end with this one."""

import logging
import threading

from scrapy.settings import BaseSettings

from sitemapbot.launching import Child, Order
from sitemapbot.options import Options

logger = logging.getLogger(__name__)

# Items, limits and the log are the business of the process that the user started.
_NOT_PASSED_ON = (
    "FEED",
    "LOG_",
    "CLOSESPIDER_",
    "ITEM_PIPELINES",
    "SITEMAPBOT_RESULT_FILE",
    "TELNET",
    "REMOTE_CONTROL",
)


class LocalWorkers:
    def __init__(self, settings: BaseSettings, options: Options) -> None:
        self._settings = settings
        self._options = options
        self._children: list[Child] = []
        self._is_stopping = False

    def start(self) -> None:
        settings = BaseSettings()
        for name in map(str, self._settings):
            if (priority := self._settings.getpriority(name)) and not name.startswith(_NOT_PASSED_ON):
                settings.set(name, self._settings[name], priority)
        for _ in range(self._options.workers - 1):
            self._children.append(Child(Order(self._options, settings, only_helps=True)))
            threading.Thread(target=self._watch, args=self._children[-1:], daemon=True).start()

    def _watch(self, child: Child) -> None:
        result = child.wait(logs_from=logging.CRITICAL)
        if not self._is_stopping and result.outcome not in ("published", "interrupted"):
            logger.warning("A worker has stopped, and the others go on. %s", result.error)

    def stop(self) -> None:
        self._is_stopping = True
        for child in self._children:
            child.stop()
