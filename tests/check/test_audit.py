import gzip
from datetime import UTC, datetime

import pytest

from sitemapbot.check.audit import Audit
from sitemapbot.errors import SitemapError
from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.sitemaps.xml import MAX_ENTRIES
from tests.support.sitemaps import FEEDS, feed, index, urlset

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)
A, B = "https://example.com/a", "https://example.com/b"
LOC = f"<loc>{A}</loc>"
VIDEO = f"<v:thumbnail_loc>{B}</v:thumbnail_loc><v:title>T</v:title><v:description>D</v:description>"
NEWS = "<n:publication><n:name>N</n:name><n:language>{}</n:language></n:publication>"
NEWS += "<n:publication_date>{}</n:publication_date><n:title>T</n:title>"


@pytest.fixture
def audit(tmp_path):
    def run(content, **beside):
        for name, data in {"sitemap.xml": content, **beside}.items():
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        result = Audit(tmp_path / "sitemap.xml", NOW)
        result.read_files()
        result.finish()
        run.urls = list(result.urls)
        return [f"{found.line} {found.level} {found.message}" for found in sorted(result.findings.kept)]

    return run


def alternate(code, href):
    return f'<x:link rel="alternate" hreflang="{code}" href="{href}"/>'


def test_a_sound_sitemap_with_every_extension(audit):
    languages = alternate("pt-BR", A) + alternate("zh-Hant", B) + alternate("x-default", A)
    full = (
        f"{LOC}<lastmod>2026-06-01T13:00:00.5+02:00</lastmod><changefreq>daily</changefreq><priority>.5</priority>"
        f"<i:image><i:loc>{B}</i:loc></i:image><v:video>{VIDEO}<v:player_loc>{B}</v:player_loc></v:video>"
        f"<n:news>{NEWS.format('zh-cn', '2026-05-30')}</n:news>{languages}"
    )
    assert audit(urlset(full, f"<loc><![CDATA[{B}]]></loc><!-- a & b -->{languages}")) == []


@pytest.mark.parametrize(
    ("entry", "finding"),
    [
        ("", "error <url> has no <loc>"),
        ("<loc></loc>", "error the URL is not an absolute"),
        ("<loc>/a</loc>", "error the URL is not an absolute"),
        (f"<loc>{A} b</loc>", "error the URL holds a space"),
        (f"<loc>{A}?b[]</loc>", "error the URL holds ["),
        (f"<loc>{A}%</loc>", "error the URL holds a stray %"),
        (f"<loc>{A}é</loc>", "error the URL holds a non-ASCII"),
        (f"<loc>{A}{'a' * 2030}</loc>", "error the URL is longer"),
        (f"<loc>{A}?b&c=1</loc>", "error & must be written"),
        (f"<loc>{A}#b</loc>", "warning engines drop"),
        (f"<loc>{B}</loc>", "error a URL is listed twice"),
        ("<loc>http://example.com/a</loc>", "error a URL is not on https://example.com/"),
        (f"<loc>{A}\u00a0</loc>", "error the URL holds a non-ASCII"),
        (f"<loc>{A}<b/> c</loc>", "error <loc> must hold only text"),
        (f"{LOC} stray", "error text outside"),
        (f"{LOC}</url>stray<url><loc>{A}2</loc>", "error text outside"),
        (f'{LOC}</url><url xmlns=""><loc>{A}2</loc>', "error <url> does not belong here, or lacks"),
        (f"{LOC}<i:image><i:loc>{B}</i:loc><i:bogus/></i:image>", "error <bogus> does not belong"),
        (f"{LOC}<lastmod>2026-01-01T10:00:00+19:99</lastmod>", "error <lastmod> is not a date"),
        (LOC + LOC, "error <loc> comes twice"),
        (f"<priority>1</priority>{LOC}", "error <loc> is out of order"),
        (f"{LOC}<lastmodified/>", "error <lastmodified> does not belong"),
        (f"{LOC}<lastmod>2026-02-30</lastmod>", "error <lastmod> is not a date"),
        (f"{LOC}<lastmod>2026-01-01T10Z</lastmod>", "error <lastmod> is not a date"),
        (f"{LOC}<lastmod>2026-13</lastmod>", "error <lastmod> is not a date"),
        (f"{LOC}<lastmod>2026-07</lastmod>", "error <lastmod> is in the future"),
        (f"{LOC}<lastmod>2026-01-01T10:00</lastmod>", "error <lastmod> has a time without a zone"),
        (f"{LOC}<n:news>{NEWS.format('en', '2026-06')}</n:news>", "error <publication_date> has no day"),
        (f"{LOC}<lastmod>2026-01-01T10:00:00</lastmod>", "error <lastmod> has a time without a zone"),
        (f"{LOC}<lastmod>2026-06-03</lastmod>", "error <lastmod> is in the future"),
        (f"{LOC}<changefreq>Daily</changefreq>", "warning <changefreq> should be in lower case"),
        (f"{LOC}<changefreq>Often</changefreq>", "error <changefreq> is not one of"),
        (f"{LOC}<priority>0,5</priority>", "error <priority> is not a number"),
        (f"{LOC}<priority>1.1</priority>", "error <priority> is not a number"),
        (f"{LOC}<i:image/>", "error <image> has no <loc>"),
        (f"{LOC}<i:image><i:loc>{B}</i:loc></i:image><priority>1</priority>", "error <priority> must come before"),
        (LOC + f"<i:image><i:loc>{B}</i:loc></i:image>" * 1001, "error a page may have 1,000 images"),
        (f"{LOC}<v:video>{VIDEO}</v:video>", "error <video> needs a <content_loc>"),
        (f"{LOC}<v:video>{VIDEO}<v:content_loc>{A}</v:content_loc></v:video>", "error a video's location"),
        (f"{LOC}<n:news>{NEWS.format('en-US', '2026-06-01')}</n:news>", "error <language> must be"),
        (f"{LOC}<n:news>{NEWS.format('en', '2026-05-01')}</n:news>", "warning a news article older"),
        (LOC + alternate("en-UK", A), "error hreflang is not"),
        (LOC + alternate("es-419", A), "error hreflang is not"),
        (LOC + alternate("de", "https://example.de/"), "error a page's hreflang links must include"),
        (LOC + alternate("en", A) + alternate("de", B), "error an hreflang alternate does not link back"),
        (f"{LOC}<lastmod>2026-01-01</lastmd>", "error not well-formed"),
    ],
    ids=lambda value: value[-40:],
)
def test_one_fault_on_its_line(audit, entry, finding):
    (found,) = audit(urlset(f"<loc>{B}</loc>", entry))
    assert found.startswith(f"4 {finding}")


CLEAN = urlset(LOC, f"<loc>{B}</loc>")


@pytest.mark.parametrize(
    ("content", "findings"),
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("<loc>", "<loc>\n  ").replace("</loc>", " </loc>"), []),
        (gzip.compress(CLEAN.encode(), mtime=0), []),
        (f"\ufeff{A}\r\n\r\n {B}\r", []),
        ("\n\n" + CLEAN, ["1 error nothing may come before"]),
        (CLEAN.encode("utf-16"), ["1 error the file is utf-16"]),
        (CLEAN.replace("http://www.sitemaps", "https://www.sitemaps"), ["2 error the namespace must be"]),
        (CLEAN.removesuffix("</urlset>"), ["5 error not well-formed"]),
        (f"{A}\nURL\n{B}", ["2 error the URL is not an absolute"]),
        (CLEAN.replace("?>", '?><?xml-stylesheet href="a?b&c"?><!-- no <!ENTITY here -->'), []),
        ("<b>Warning</b>: in x.php\n" + CLEAN, ["1 error nothing may come before"]),
        ("\ufeff\ufeff" + CLEAN, ["1 error nothing may come before"]),
        (CLEAN.replace("UTF-8", "US-ASCII"), ["1 error the file is declared as US-ASCII"]),
        (CLEAN.replace("\n", "\r").replace("/b</loc>", "/b</loc><x/>"), ["4 error <x> does not belong"]),
    ],
    ids=range(14),
)
def test_files_as_people_save_them_are_read(audit, content, findings):
    found = audit(content)
    assert [text[: len(start)] for text, start in zip(found, findings, strict=True)] == findings
    assert audit.urls == [A, B]


@pytest.mark.parametrize(
    ("content", "finding"),
    [
        ("", "empty"),
        (urlset(), "empty"),
        ("<!doctype html><html><p>Not found", "not a sitemap"),
        ("<", "not"),
        (urlset(*(f"<loc>{A}{n}</loc><lastmod>2026-01-01T00:00:0{n}Z</lastmod>" for n in range(5))), "all alike"),
        ("\n" * 70_000 + urlset(f"{LOC}\n<priority>2</priority>"), "70004 error <priority>"),
        (urlset(LOC, "\n" * 70_000 + "<loc>b</loc>"), "70004 error the URL is not"),
    ],
    ids=range(7),
)
def test_faults_of_a_whole_file(audit, content, finding):
    assert finding in "\n".join(audit(content))


def test_too_many_entries(audit, monkeypatch):
    assert MAX_ENTRIES == 50_000
    monkeypatch.setattr("sitemapbot.check.audit.MAX_ENTRIES", 1000)
    (finding,) = audit(urlset(*(f"<loc>{A}{n}</loc>" for n in range(1002))))
    assert finding.startswith("1003 error a file may have 1,000")


def test_an_index_and_its_parts(audit):
    parts = index(*(f"https://example.com/{name}" for name in ("one", "sitemap.xml", "one", "missing", "inner")))
    assert audit(parts, one=urlset(LOC), two=urlset(f"<loc>{B}</loc>"), inner=index("https://example.com/two")) == [
        "4 error the index lists itself",
        "5 error this part is listed twice",
        "6 error cannot read this part: it is not beside the index, so check the index by its URL",
        "7 error an index may not list an index",
    ]
    assert audit.urls == [A, B]


def test_entities_are_never_loaded(audit, tmp_path):
    (tmp_path / "secret").write_text("s3cret")
    declared = f'?>\n<!DOCTYPE urlset [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert "declares entities" in audit(urlset(f"<loc>{A}&e;</loc>").replace("?>", declared))[0]
    assert audit.urls == []
    (tmp_path / "outside.dtd").write_text('<!ENTITY e "s3cret">')
    audit(urlset(f"<loc>{A}&e;</loc>").replace("?>", f'?><!DOCTYPE urlset SYSTEM "{tmp_path}/outside.dtd">'))
    assert audit.urls == [f"{A}&e;"]


def test_a_gzip_bomb_is_refused(audit):
    bomb = gzip.compress(bytes(MAX_READ_BYTES // 50), mtime=0) * 5000
    for data in (bomb, gzip.compress(bomb)):
        with pytest.raises(SitemapError, match="over 100 MiB"):
            audit(data)


def test_gzip_upon_gzip(audit):
    twice = gzip.compress(gzip.compress(CLEAN.encode()))
    assert (audit(twice), audit.urls) == ([], [A, B])
    with pytest.raises(SitemapError, match="gzipped over 3 times"):
        audit(gzip.compress(gzip.compress(twice)))


@pytest.mark.parametrize("date", ["2025", "2026-06", "2025-03-14T19:20+01:00", "2025-03-14T19:20Z"])
def test_every_w3c_form_is_a_date(audit, date):
    assert audit(urlset(f"{LOC}<lastmod>{date}</lastmod>")) == []


@pytest.mark.parametrize("kind", FEEDS)
def test_a_feed_is_a_sitemap(audit, kind):
    sound = feed(kind, {A: NOW.replace(year=2025), B: NOW})
    for content in (sound, sound.partition("\n")[2], sound.replace("UTF-8", "ISO-8859-1").encode("latin-1")):
        assert (audit(content), audit.urls) == ([], [A, B])
    space, future = audit(feed(kind, {f"{A} b": NOW, B: NOW.replace(year=2027)}))
    assert (space[:29], future[:9], future[-16:]) == ("3 error the URL holds a space", "4 error <", "is in the future")
    assert "is not a date like" in audit(sound.replace("2025", "last year"))[0]
    assert audit(feed(kind, {})) == ["1 error the sitemap is empty"]
    assert ("not well-formed" in audit(sound[:-5])[0], audit.urls) == (True, [A, B])


def test_which_link_is_an_items_page(audit):
    items = [
        f'<x:link xmlns:x="http://www.w3.org/2005/Atom" href="{B}/x"/><link> <![CDATA[{A}]]> </link><guid>{B}/y</guid>',
        f"<guid>{B}</guid>",
        f'<guid isPermaLink="false">{B}/z</guid>',
        f"<link>{A}</link>",
    ]
    rss = "<rss><channel>" + "".join(f"\n<item>{item}</item>" for item in items) + "</channel></rss>"
    assert audit(rss) == ["4 warning <item> has no link to a page", "5 warning a URL is listed twice"]
    assert audit.urls == [A, B]
    links = '<link rel="edit" href="x"/><link type="application/pdf" href="y"/><link href="../a"/>'
    atom = f'<feed xml:base="{B}/"><entry><source><link href="z"/></source>{links}</entry></feed>'
    assert (audit(atom), audit.urls) == ([], [A])


def test_a_feed_in_a_folder_of_its_own_with_relative_links():
    result = Audit("https://example.com/feed/", NOW)
    (source,) = result.tree
    result.add(source, feed("atom 1.0", {"../a": NOW, "/b": NOW, "https://other.example/": NOW}).encode())
    result.finish()
    assert list(result.urls)[:2] == [A, B]
    assert [(found.line, found.level) for found in sorted(result.findings.kept)] == [(1, "warning"), (5, "error")]


@pytest.mark.parametrize("content", [urlset("<a/>" * 20_000), urlset().replace("</", "<a/>" * 20_000 + "</")], ids="ab")
def test_reading_stops_at_a_flood_of_elements(audit, content):
    assert any("over 10,000 elements" in finding for finding in audit(content))


def test_parts_that_share_a_name_are_not_taken_for_one(audit):
    parts = index(*(f"https://example.com/{path}" for path in ("en/sitemap.xml", "p?page=1", "p?page=2")))
    assert ["not beside the index" in finding for finding in audit(parts, p=CLEAN)] == [True] * 3
