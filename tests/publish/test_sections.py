import gzip
import random
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import pytest

from sitemapbot.errors import HeldBackError, OptionsError, SitemapError
from sitemapbot.options import Options
from sitemapbot.sitemaps import xml
from sitemapbot.sitemaps.destination import Destination
from tests.sitemaps.test_files import IN_2021, files, publish
from tests.support.crawls import ROOT
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, numbered, page
from tests.support.sitemaps import read_sitemap

BOTH = "blog=/blog/ shop=/p/"


def paths_of(**counts):
    return [path for folder, count in counts.items() for path in numbered(count, f"/{folder.replace('_', '/')}/")]


def sizes(site):
    return {name.removeprefix("sitemap-"): n for name, data in files(site).items() if (n := data.count(b"<url>"))}


def check(site, **options):
    Destination(Options.parse({"url": ORIGIN, "output": str(site.output), **options})).check()


def test_the_manuals_example(site, sitemapbot):
    manual = (ROOT / "docs/output.md").read_text(encoding="utf-8").partition("## Sections")[2].partition("\n##")[0]
    command, config = re.findall(r"```\w+\n(.*?)```", manual, re.S)
    site.routes = {"/": page("/blog/", "/blog/a", "/p/1", "/about"), "/*": page()}
    sitemapbot(*shlex.split(command.replace(ORIGIN, site.origin))[1:])
    written = {
        path.name: {loc.removeprefix(site.origin) for loc in read_sitemap(path)} for path in sitemapbot.folder.iterdir()
    }
    blog, shop, rest = {"/blog/", "/blog/a"}, {"/p/1"}, {"/", "/about"}
    names = re.findall(r"^\| `(.*?)`", manual, re.M)
    assert written == dict(zip(names, [blog | shop | rest, blog, shop, rest], strict=True))
    (file := sitemapbot.folder / "site.toml").write_text(config)
    sections = Options.parse({"url": ORIGIN, "config": file}).sections
    assert sections == {"blog": ("/blog/",), "shop": ("/p/", "/category/")}


@pytest.mark.on_both_databases
def test_only_the_section_that_changed_is_written_and_dated(offline, today):
    def night(**counts):
        return publish(offline, paths_of(**counts), sections=BOTH, urls_per_file=4)

    night(blog=6, p=2)
    assert sizes(offline) == {"1.xml": 1, "blog.xml": 4, "blog-2.xml": 2, "shop.xml": 2}
    before, time = files(offline), offline.output.with_name("sitemap-blog.xml").stat().st_mtime_ns
    night(blog=6, p=3)
    assert {name for name, data in files(offline).items() if data != before[name]} == {
        "sitemap.xml",
        "sitemap-shop.xml",
    }
    assert offline.output.with_name("sitemap-blog.xml").stat().st_mtime_ns == time
    assert re.findall(r"<lastmod>(.*?)<", offline.output.read_text()) == [*["2021-03-04"] * 3, today]
    summary = publish(offline, ["/blog/1", "/blog/6"], sections=BOTH, urls_per_file=4)
    assert sizes(offline) == {"1.xml": 1, "blog.xml": 2}
    assert [(problem.code, "shop" in problem.message) for problem in summary.problems] == [("empty_section", True)]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_changes_each_page_is_once_in_its_section_and_no_file_is_left(offline, monkeypatch, seed):
    chance, pool = random.Random(seed), paths_of(a=14, a_b=4, c=12, d=2)
    for _ in range(6):
        paths = chance.sample(pool, chance.randint(10, len(pool)))
        patterns = chance.choice([{}, {"x": "/a/", "y": "/a/b/"}, {"y": "/c/", "X": "/d/"}, "auto"])
        monkeypatch.setattr(xml, "MAX_BYTES", most_bytes := chance.choice([900, 10**6]))
        options = {"sections": patterns, "gzip": chance.random() < 0.3, "urls_per_file": chance.choice([4, 4, 100])}
        written = list(map(Path, publish(offline, paths, **options).files))
        assert files(offline).keys() == {file.name for file in written}
        assert offline.listed == {"/", *paths}
        seen = Counter()
        for part in written[1:]:
            data = gzip.decompress(part.read_bytes()) if options["gzip"] else part.read_bytes()
            seen.update(here := [loc.removeprefix(ORIGIN) for loc in read_sitemap(part)])
            assert len(data) <= most_bytes and len(here) <= options["urls_per_file"]
            for path in here if patterns != "auto" else ():
                expected = ["", *(name for name in patterns if path.startswith(patterns[name]))][-1]
                assert re.match(r"sitemap-(\D?)", part.name)[1] == expected
        assert set(seen.values()) <= {1}


def test_other_peoples_files_and_another_outputs_stay(offline):
    publish(offline, numbered(2), output=str(offline.output.with_name("sitemap-de.xml")), sections="a=/p/")
    for name in ("sitemap-blog.xml", "sitemap-p-2.xml", "sitemap-old.xml.gz"):
        offline.output.with_name(name).write_bytes(b"\x1f\x8b theirs")
    theirs = files(offline)
    for name in ("blog", "de", "de-a"):
        with pytest.raises(OptionsError, match=f"sitemap-{name}.xml was not written by sitemapbot as a section"):
            check(offline, sections=f"{name}=/blog/", overwrite=True)
    publish(offline, paths_of(blog=10, p=11), sections="auto", urls_per_file=10)
    assert files(offline).keys() - theirs == {f"sitemap{end}.xml" for end in ("", "-1", "-blog-2", "-p", "-p-3")}
    check(offline, sections="p=/p/")
    publish(offline, [])
    assert files(offline) == theirs | {"sitemap.xml": offline.output.read_bytes()}


def test_beside_the_other_formats(offline):
    with pytest.raises(OptionsError, match="share a file with the news sitemap"):
        check(offline, sections="News=/news/", news="Paper")
    with pytest.raises(OptionsError, match="Standard output takes one plain file"):
        check(offline, sections="auto", output="-")
    publish(offline, paths_of(news=10), sections="auto")
    assert sizes(offline) == {"1.xml": 1, "news.xml": 10}
    publish(offline, paths_of(news=10), sections="auto", news="Paper", formats="xml txt")
    assert (sizes(offline), files(offline)["sitemap.txt"].count(b"\n")) == ({"1.xml": 1, "news-pages.xml": 10}, 11)


@pytest.mark.on_both_databases
def test_auto_keeps_its_sections_from_night_to_night(offline):
    publish(offline, ["/en/", "/en/blog", *paths_of(en_blog=10, en_shop=12, en_help=9)], sections="auto")
    assert sizes(offline) == {"1.xml": 11, "blog.xml": 11, "shop.xml": 12}
    publish(offline, paths_of(en_blog=3, en_help=10, de_blog=10), sections="auto", urls_per_file=99)
    assert sizes(offline) == {"1.xml": 11, "blog.xml": 3, "de.xml": 10}


def test_auto_makes_a_safe_name_of_any_folder(offline):
    names = {
        "ブログ": "ブログ",
        "2024": "2024-pages",
        "Blog": "Blog",
        "blog": "blog-pages",
        "blog-2": "blog-2-pages",
        "..%2Fa.b": "a-b",
        "%E2%98%85": "pages",
        "caf%E9": "caf-E9",
        "x" * 300: "x" * 40,
    }
    publish(offline, [path for folder in names for path in numbered(10, f"/{folder}/")], sections="auto")
    assert sizes(offline) == {"1.xml": 1} | {f"{name}.xml": 10 for name in names.values()}
    assert f"{ORIGIN}/sitemap-{quote('ブログ')}.xml<" in offline.output.read_text()
    assert len(offline.listed) == 91


def test_a_name_that_the_locale_cannot_spell(offline, monkeypatch):
    monkeypatch.setattr("sys.getfilesystemencoding", lambda: "iso8859-1")
    with pytest.raises(SitemapError, match="PYTHONUTF8=1"):
        publish(offline, numbered(10, "/café/"), sections="auto")
    assert files(offline) == {}


@pytest.mark.parametrize(
    ("sections", "lost"), [(BOTH, None), ("auto", None), ("auto", "state"), ("auto", "output"), (BOTH, "output")]
)
def test_the_guard_names_a_section_that_collapses_while_the_whole_holds(offline, sections, lost):
    publish(offline, paths_of(blog=10, p=35), sections=sections)
    if lost == "state":
        shutil.rmtree(offline.state)
    for name in files(offline) if lost == "output" else ():
        offline.output.with_name(name).unlink()
    before = files(offline)
    offline.routes["/blog/*"] = page(head=NOINDEX, headers=IN_2021)
    with pytest.raises(HeldBackError, match=r"back: 10 of the 10 URLs in the section blog would go \(10 noindex\)\. "):
        offline.crawl(sections=sections)
    assert files(offline) == before
    offline.crawl(sections=sections, exclude="/blog/")
    assert "blog.xml" not in sizes(offline)


def test_the_guard_names_the_section_when_the_whole_collapses_too(offline):
    publish(offline, paths_of(blog=2, p=12), sections=BOTH)
    offline.routes["/p/*"] = page(head=NOINDEX)
    with pytest.raises(HeldBackError, match=r"12 of the 15 URLs in .*; 12 of the 12 URLs in the section shop"):
        offline.crawl(sections=BOTH)
    assert offline.crawl(sections=BOTH, guard="100%").listed == 3
