import gzip
import os
import random
import re
from pathlib import Path

import pytest

from sitemapbot.errors import HeldBackError, OptionsError
from sitemapbot.sitemaps import html_files, xml
from sitemapbot.sitemaps.batch import Batch
from sitemapbot.sitemaps.folder import LocalFolder
from sitemapbot.sitemaps.xml_files import assign_parts
from tests.support.offline import ORIGIN
from tests.support.pages import Reply, numbered, page
from tests.support.sitemaps import read_sitemap

IN_2021 = {"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"}


def publish(site, paths, **options):
    site.routes = {"/": page(outside="".join(f'<a href="{path}"></a>' for path in paths), headers=IN_2021)}
    site.routes["/*"] = page(headers=IN_2021)
    return site.crawl(force=True, lastmod_from="header", **options)


def files(site):
    return {path.name: path.read_bytes() for path in site.output.parent.iterdir() if path.is_file()}


@pytest.mark.parametrize("seed", range(5))
def test_whatever_is_written_reads_back_within_the_limits(offline, monkeypatch, seed):
    chance = random.Random(seed)
    offline.output = offline.output.with_name(chance.choice(["sitemap.xml", "a map.xml", "map.xml.gz", "map"]))
    pool = sorted({"/" + "".join(chance.choices("ab&'=;+", k=chance.randint(1, 60))) for _ in range(80)})
    per_file = chance.choice([1, 7, 100])
    for _ in range(4):
        paths, max_bytes = chance.sample(pool, chance.randint(0, 60)), chance.choice([700, 2000, 10**6])
        monkeypatch.setattr(xml, "MAX_BYTES", max_bytes)
        written = [
            Path(name) for name in publish(offline, paths, urls_per_file=per_file, gzip=chance.random() < 0.3).files
        ]
        assert offline.dates == dict.fromkeys(["/", *paths], "2021-03-04")
        assert files(offline).keys() == {file.name for file in written}
        count = 0
        for part in written[1:] or written:
            data = gzip.decompress(part.read_bytes()) if part.suffix == ".gz" else part.read_bytes()
            locs = list(read_sitemap(part))
            assert (len(data) <= max_bytes, 1 <= len(locs) <= per_file, locs == sorted(locs)) == (True, True, True)
            count += len(locs)
        assert count == 1 + len(paths)


def test_parts_fill_to_the_limits():
    parts = [part for _, part in assign_parts(((n, None, 10) for n in range(50_001)), 50_000, 10**6)]
    assert (parts.count(1), parts[-1]) == (50_000, 2)


def test_long_hreflang_lists_split_on_bytes_long_before_50000_urls(offline, monkeypatch):
    assert xml.MAX_BYTES == 52_428_800
    monkeypatch.setattr(xml, "MAX_BYTES", 2**20)
    codes = [
        f"{language}-{region}" for language in ("de", "en", "es", "fr") for region in ("AT", "BE", "CH", "DE", "US")
    ]
    others = "".join(f"<link rel=alternate hreflang={code} href=https://{code}.example/{'x' * 1950}>" for code in codes)
    offline.routes = {
        "/": page(*numbered(28)),
        "/p/*": lambda request: page(head=f"{others}<link rel=alternate hreflang=it href={request.path}>"),
    }
    _, first, second = map(Path, offline.crawl(hreflang=True).files)
    assert xml.MAX_BYTES - 45_000 < first.stat().st_size <= xml.MAX_BYTES
    assert first.read_bytes().count(b"<url>") + second.read_bytes().count(b"<url>") == 29


@pytest.mark.parametrize("paths", [["/a", *numbered(34)], numbered(34)[1:]], ids=["added", "removed"])
def test_one_page_changes_one_part_and_one_date_in_the_index(offline, today, paths):
    publish(offline, numbered(34), urls_per_file=10)
    before = files(offline)
    times = {name: offline.output.with_name(name).stat().st_mtime_ns for name in before}
    publish(offline, paths, urls_per_file=10)
    after = files(offline)
    (part,) = {name for name in after if after[name] != before[name]} - {"sitemap.xml"}
    dates = dict(re.findall(r"/([^/]*)</loc><lastmod>(.*?)<", offline.output.read_text()))
    assert dates == dict.fromkeys(before.keys() - {"sitemap.xml"}, "2021-03-04") | {part: today}
    assert {name for name in times if offline.output.with_name(name).stat().st_mtime_ns != times[name]} == {
        part,
        "sitemap.xml",
    }
    publish(offline, paths, urls_per_file=10)
    assert files(offline) == after


def test_only_our_own_parts_are_replaced_or_removed(offline):
    names = ("sitemap-1.xml", "sitemap-9.xml", "sitemap-news.xml", "sitemap-2.txt", "sitemap-2.html")
    theirs = {name: f"<urlset>{name}</urlset>\n".encode() for name in names}
    for name, data in theirs.items():
        offline.output.with_name(name).write_bytes(data)
    publish(offline, numbered(2), urls_per_file=1, formats="xml txt html", sitemap_url=f"{ORIGIN}/maps/sitemap.xml")
    assert f"{ORIGIN}/maps/sitemap-4.xml" in offline.output.read_text()
    assert files(offline)["sitemap-4.txt"] == f"{ORIGIN}/p/2\n".encode()
    publish(offline, numbered(2), formats="xml,txt,html", news="Paper")
    assert files(offline).keys() == {*theirs, "sitemap.xml", "sitemap.txt", "sitemap.html"}
    assert theirs.items() <= files(offline).items()


@pytest.mark.parametrize(("before", "after"), [(5, 2), (2, 5), (0, 3), (3, 0)])
def test_between_any_two_steps_a_reader_finds_every_part(offline, monkeypatch, before, after):
    publish(offline, numbered(before), urls_per_file=1)
    seen = []
    for step, method in (("replace", Path.replace), ("unlink", Path.unlink)):

        def then_read(*arguments, real=method, **keywords):
            real(*arguments, **keywords)
            seen.append(len(offline.listed) - 1)

        monkeypatch.setattr(Path, step, then_read)
    publish(offline, numbered(after), urls_per_file=1)
    assert set(seen) <= {before, after}
    assert seen[-1] == after


def test_a_web_server_can_read_it_and_gzip_is_repeatable(offline):
    umask = os.umask(0o077)
    try:
        written = list(map(Path, publish(offline, [], gzip=True).files))
    finally:
        os.umask(umask)
    assert {file.name: file.stat().st_mode & 0o777 for file in written} == {
        "sitemap.xml": 0o644,
        "sitemap-1.xml.gz": 0o644,
    }
    assert written[1].read_bytes()[3:8] == bytes(5)  # no name, no time


def test_what_a_killed_run_staged_is_cleared_by_the_next(offline):
    Batch(LocalFolder(offline.output.parent), "sitemap.xml").add("sitemap-1.xml", [b"half"])
    assert len(files(offline)) == 1
    publish(offline, [])
    assert list(files(offline)) == ["sitemap.xml"]


def test_text_alone(offline):
    publish(offline, ["/a?b&c"], formats="txt")
    assert files(offline) == {"sitemap.txt": f"{ORIGIN}/\n{ORIGIN}/a?b&c\n".encode()}


def test_a_split_text_sitemap_is_guarded_whole_and_an_archive_beside_it_stays(offline):
    offline.output.with_name("sitemap-2024.txt").write_text(f"{ORIGIN}/archive\n")
    publish(offline, [*numbered(10, "/a/"), *numbered(40)], formats="txt", urls_per_file=10)
    offline.routes["/p/*"] = Reply(404)
    with pytest.raises(HeldBackError, match="40 of the 51"):
        offline.crawl(formats="txt", urls_per_file=10)
    assert "sitemap-2024.txt" in files(offline)


def test_html_is_grouped_escaped_and_split(offline, monkeypatch):
    monkeypatch.setattr(html_files, "LINKS_PER_PAGE", 4)
    offline.routes = {
        "/": page("/about", *numbered(3, "/our-shop/")),
        "/*": page(title="&lt;script>"),
        "/about": page(title=""),
    }
    assert offline.crawl(formats="html").robots_line is None  # engines read no HTML as a sitemap
    first, second = (files(offline)[name].decode() for name in ("sitemap.html", "sitemap-2.html"))
    assert re.findall(r'<h2.*?>(.*?)<|<li><a href="http.*?">(.*?)<', first) == [
        ("", "/about"),
        ("", "Title"),
        ("Our shop", ""),
        *[("", "&lt;script&gt;")] * 2,
    ]
    assert 'href="sitemap-2.html"' in first
    assert f"{ORIGIN}/our-shop/3" in second


def test_html_is_grouped_where_the_site_branches(offline):
    folders = ("/en/blog/", "/en/مقالات/", "/en/製品/", "/en/caf%E9/")
    publish(offline, ["/en/", "/privacy", *(path for each in folders for path in numbered(2, each))], formats="html")
    headings = re.findall(r'<section dir="auto">\n<h2.*?>(.*?)<', files(offline)["sitemap.html"].decode())
    assert headings == ["Blog", "Caf%E9", "مقالات", "製品"]


@pytest.mark.parametrize("english", ["/en", ""])
def test_html_has_each_languages_sections_sorted_by_title_and_lists_them_first(offline, monkeypatch, browser, english):
    monkeypatch.setattr(html_files, "LINKS_PER_PAGE", 12)
    titles = ["apple 9", "Apple 10", "Äpfel", "Birne", "éclair", "Zebra"]
    folders = ("/de/blog/", "/de/b%C3%BCcher/", f"{english}/blog/", f"{english}/our-books/")
    pages = {f"{folder}{9 - at}": page(title=title) for folder in folders for at, title in enumerate(titles)}
    offline.routes = {"/": page("/de/", *pages), "/de/": page(title="Start"), **pages}
    offline.crawl(formats="html")
    with browser.new_context(viewport={"width": 360, "height": 300}) as context:
        tab = context.new_page()
        tab.goto(offline.output.with_suffix(".html").as_uri())
        german, others = ["DE (1)", "DE: Blog (6)", "DE: Bücher (6)"], ["Blog (6)", "Our books (6)"]
        expected = [*german, *(f"EN: {each}" for each in others)] if english else others + german
        assert tab.get_by_label("Sections").locator("li").all_inner_texts() == expected
        tab.get_by_role("link", name="DE: Bücher").click()
        assert tab.locator(":target").inner_text() == "DE: Bücher"
    text = "".join(files(offline)[f"sitemap{number}.html"].decode() for number in ("", "-2", "-3"))
    for folder in folders:
        assert re.findall(f'href="{ORIGIN}{folder}.">(.*?)<', text) == ["Äpfel", *titles[:2], *titles[3:]]


def test_a_template_of_ones_own(offline, tmp_path):
    template = tmp_path / "own.html"
    template.write_text("\ufeff{% for links in sections.values() %}{{ links[0].title }} é{% endfor %}")
    publish(offline, [], formats="html", html_template=str(template))
    assert files(offline)["sitemap.html"] == "Title é\n".encode() + xml.OUR_MARK
    template.write_text("{{ secitons }}")
    with pytest.raises(OptionsError, match="'secitons' is undefined"):
        offline.crawl(formats="html", html_template=str(template))


def test_the_room_kept_for_a_plain_entry_holds_the_longest():
    loc = "https://example.com/?a&b='c'"
    longest = xml.url_entry(xml.Url(loc, "2025-03-14T09:30:00+00:00", "monthly", 0.85))
    assert len(longest) <= xml.most_plain_bytes(loc) < len(longest) + 16
    carrying = xml.url_entry(xml.Url(loc, "2025-03-14T09:30:00+00:00", "monthly", 0.85, digest="A" * 28))
    assert len(carrying) <= xml.most_plain_bytes(loc, "A" * 28)
