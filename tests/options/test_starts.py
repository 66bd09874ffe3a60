import pytest

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from tests.support.pages import page

HOME, SHOP = "https://example.com/", "https://www.example.com/shop?a=1,2"


@pytest.mark.parametrize(
    "given",
    [
        {"url": f"{HOME} {SHOP}"},
        {"url": f"{HOME}, {SHOP}"},
        {"url": [HOME, SHOP]},
        {"url": HOME, "start_urls": SHOP},
        {"start_urls": f"{HOME},{SHOP}"},
        {"start_urls": (HOME, SHOP)},
    ],
)
def test_the_first_of_several_is_the_url(given):
    options = Options.parse(given)
    assert (options.url, options.start_urls) == (HOME, (SHOP,))
    assert Options.parse(options.model_dump(exclude_unset=True)) == options


def test_another_host_is_refused_by_name():
    with pytest.raises(OptionsError, match=r"example\.org is another host"):
        Options.parse({"url": f"{HOME} https://example.org/"})


def test_the_command_takes_several_and_warns_of_one_that_is_no_page(site, sitemapbot):
    site.routes = {"/": page(), "/island": page("/behind"), "/behind": page()}
    finished = sitemapbot("crawl", site.origin, f"{site.origin}/island", "--start-urls", "/mistyped", "--output", "-")
    assert finished.stdout.count("<loc>") == 3
    assert f"The start page {site.origin}/mistyped is not listed: not found" in finished.log
