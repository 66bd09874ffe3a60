"""Somebody else's Scrapy project, as `scrapy startproject` makes it."""

import json
from textwrap import dedent

from scrapy.commands import startproject
from scrapy.settings import Settings

from tests.support.crawls import Finished, start


class HostProject:
    def __init__(self, folder):
        self.folder = folder
        self.state = folder / "state" / "sitemapbot"
        self._environment = {"XDG_STATE_HOME": str(self.state.parent)}
        command = startproject.Command()  # in this process, which saves importing Scrapy again
        command.settings = Settings()
        command.run(["shop", str(folder)], None)

    def add(self, name, code):
        """Appends to a file of the project's package."""
        with (self.folder / "shop" / name).open("a") as file:
            file.write(dedent(code) + "\n")

    def scrapy(self, *arguments, forked=True, **settings):
        flags = [f"-s{name}={json.dumps(v) if isinstance(v, dict) else v}" for name, v in settings.items()]
        process = start("scrapy", *arguments, *flags, cwd=self.folder, env=self._environment, forked=forked)
        try:
            stdout, log = process.communicate(timeout=120)
        finally:
            process.kill()
        return Finished(process.returncode, log, stdout)
