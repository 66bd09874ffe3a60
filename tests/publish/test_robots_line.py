"""`robots_txt` names the sitemap, and changes no other byte."""

import pytest

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.publish.robots_line import with_sitemap
from sitemapbot.sitemaps.destination import Destination
from tests.support.pages import page

URL = "https://example.com/sitemap.xml"
LINE = f"Sitemap: {URL}\n"
RULES = "User-agent: *\nDisallow: /admin\n"


@pytest.mark.parametrize(
    "wrong",
    [
        "/sitemap.xml",
        "sitemap.xml",
        "example.com/sitemap.xml",
        "http://example.com/sitemap.xml",
        "https://www.example.com/sitemap.xml",
        "http://localhost:4000/sitemap.xml",
        "https://old-name.example/sitemap.xml",
        URL,
    ],
)
@pytest.mark.parametrize("form", ["Sitemap: {}", "\ufeffSITEMAP :{}\t# ours\r\n", RULES + " sitemap: {}\rAllow: /\r"])
def test_a_line_with_its_path_is_corrected_in_place(wrong, form):
    assert with_sitemap(form.format(wrong).encode(), URL) == form.format(URL).encode()


@pytest.mark.parametrize(
    "other",
    [
        "",
        "Sitemap:\n",
        "# Sitemap: /sitemap.xml\nDisallow: /sitemap.xml\n# café\n",
        "Sitemap: https://example.com/blog/sitemap.xml\nSitemap: /blog/sitemap.xml\n",
        "Sitemap: https://example.com/news-sitemap.xml\nSitemap: https://example.com/sitemap.xml.gz\n",
        "Sitemap: https://shop.example.com/sitemap.xml\n",
        "Sitemap: https://example.de/sitemap.xml\nSitemap: https://example.fr/sitemap.xml\n",
    ],
)
def test_other_lines_stay(other):
    assert with_sitemap(other.encode("latin-1"), URL) == (other + LINE).encode("latin-1")


def test_an_added_line_ends_as_the_others_do():
    assert (
        with_sitemap(b"User-agent: *\r\nAllow: /", URL) == f"User-agent: *\r\nAllow: /\r\nSitemap: {URL}\r\n".encode()
    )


def test_the_file_is_made_then_left_alone_and_a_link_to_it_stays_a_link(offline, tmp_path):
    offline.routes, robots = {"/": page()}, offline.output.with_name("robots.txt")
    assert offline.crawl().robots_line and not robots.exists()
    summary = offline.crawl(robots_txt=True)
    assert (robots.read_text(), summary.robots_line, summary.files[-1]) == (LINE, None, str(robots))
    assert offline.crawl(robots_txt=True).files == [str(offline.output)]
    robots.unlink()
    robots.symlink_to(shared := tmp_path / "shared.txt")
    shared.write_text(RULES)
    offline.crawl(robots_txt=True)
    assert robots.is_symlink() and shared.read_text() == RULES + LINE


@pytest.mark.parametrize("served", [RULES, None])
def test_no_new_file_hides_rules_that_a_program_serves_or_that_were_not_read(offline, served):
    offline.routes = {"/": page()}
    config = offline.output.with_name("config.toml")
    config.write_text(f"robots = {str(bool(served)).lower()}")
    summary = offline.crawl(robots=served or "", robots_txt=True, config=str(config))
    assert "could hide the rules" in summary.warnings[0] and summary.robots_line
    assert not offline.output.with_name("robots.txt").exists()


def test_a_file_that_cannot_take_the_line_is_a_warning(offline):
    offline.routes, robots = {"/": page()}, offline.output.with_name("robots.txt")
    robots.write_text(RULES, "utf-16")
    assert "not UTF-8" in offline.crawl(robots_txt=True).warnings[0] and robots.read_text("utf-16") == RULES
    robots.unlink()
    robots.mkdir()
    assert "was not named in" in offline.crawl(robots_txt=True).warnings[0]


@pytest.mark.parametrize("given", [{"output": "-"}, {"output": "ftp://127.0.0.1/sitemap.xml"}, {"formats": "html"}])
def test_it_needs_a_local_sitemap(given):
    with pytest.raises(OptionsError, match="needs a local file"):
        Destination(Options.parse({"url": "example.com", "robots_txt": True, **given})).check()
