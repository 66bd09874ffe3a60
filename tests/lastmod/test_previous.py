"""A damaged sitemap does not make its pages new."""

import re
import shutil

import pytest

from tests.stories.test_folder import ORIGIN, build, dates
from tests.support.pages import page

DAMAGE = {
    "cut short": lambda text: text.partition(f"<url><loc>{ORIGIN}/b.html")[0],
    "a digest is lost": lambda text: re.sub("(/b.html<.*)<!--.*-->", r"\1", text),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_file_that_a_damaged_sitemap_lacks_is_not_new(sitemapbot, damage):
    output = sitemapbot.folder / "sitemap.xml"
    build(sitemapbot.folder / "public", {name: page() for name in ("index.html", "a.html", "b.html")})
    command = "crawl", "./public", "--public-url", ORIGIN, "--state", "state"
    sitemapbot(*command)
    output.write_text(DAMAGE[damage](output.read_text()))
    shutil.rmtree(sitemapbot.folder / "state")
    sitemapbot(*command)
    assert dates(output) == dict.fromkeys(["/", "/a.html", "/b.html"])
