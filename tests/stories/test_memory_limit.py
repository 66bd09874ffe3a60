"""The limit on the parser's memory is the whole process's, so it is set only where the process is ours."""

import sys

import pytest

from tests.page.test_parser import GREEDY
from tests.support.host_project import HostProject
from tests.support.pages import page

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap it")

SETTINGS = """
    import sys

    ADDONS = {"sitemapbot.addon.SitemapAddon": 0}
    SPIDER_MODULES = ["shop.spiders", "sitemapbot.spiders"]
    COMMANDS_MODULE = "sitemapbot.commands"
    DOWNLOAD_DELAY = 0
    TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
    sys.addaudithook(lambda event, _: event == "resource.setrlimit" and print("A limit was set.", flush=True))
"""
SPIDER = """
    from scrapy import Request, Spider


    class Home(Spider):
        name = "home"

        async def start(self):
            yield Request(self.url, lambda response: None)
"""


def test_our_command_and_our_project_refuse_a_page_that_would_fill_the_memory(site, crawl, sitemapbot):
    site.routes = {"/": page("/odd"), "/odd": page(body=GREEDY["text between cells"])}
    assert '"too_large": 1' in sitemapbot("crawl", site.origin, "--json").stdout
    crawl()
    assert crawl.listed == {"/"} and "too_large" in sitemapbot("why", "/odd", "--json", "--state", crawl.state).stdout


@pytest.mark.parametrize("spider", ["home", "sitemap"])
def test_someone_elses_project_keeps_its_limits(site, tmp_path, spider):
    site.routes = {"/": page()}
    project = HostProject(tmp_path)
    project.add("settings.py", SETTINGS)
    project.add("spiders/home.py", SPIDER)
    finished = project.scrapy("crawl", spider, f"-aurl={site.origin}")
    assert list(tmp_path.rglob("sitemap.xml")) and finished.stdout == "", finished.log
