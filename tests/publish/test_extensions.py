import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from usp.tree import sitemap_from_str

from sitemapbot.check.audit import Audit
from sitemapbot.sitemaps import xml
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, numbered, page


def read_back(path):
    """By another parser, once our own check has accepted the file."""
    audit = Audit(path, datetime.now(UTC))
    audit.read_files()
    audit.finish()
    assert audit.findings.kept == []
    return {entry.url.removeprefix(ORIGIN): entry for entry in sitemap_from_str(path.read_text()).pages}


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    ("markup", "images"),
    [
        ({"body": "<img src='a b.jpg?w=1&h=2'><img src='a b.jpg?w=1&h=2'>"}, ["/a%20b.jpg?w=1&h=2"]),
        ({"body": "<img src=blank.gif data-lazy-src=/lazy.jpg>"}, ["/lazy.jpg"]),
        ({"body": "<img srcset='/w_1,h_1/s.jpg 480w,/l.jpg 1200w, /m.jpg 800w'>"}, ["/l.jpg"]),
        ({"body": "<img srcset='/one.jpg, /two.jpg 2x'>"}, ["/two.jpg"]),
        ({"body": "<picture><source srcset=/a.webp><img src=/a.jpg></picture>"}, ["/a.webp", "/a.jpg"]),
        ({"body": "<img src=//cdn.example/a.png>"}, ["https://cdn.example/a.png"]),
        ({"body": "<img src=/i.png width=16 height=16><img src='data:,'><img src=''><img src=/private/a.jpg>"}, []),
        ({"body": "<img src=/blank.gif data-srcset='/r.jpg 800w'>"}, ["/r.jpg"]),
        (
            {"body": "<img src=data:, data-src=/a.jpg width=1 height=1><img src=/b.jpg style=width:10%>"},
            ["/a.jpg", "/b.jpg"],
        ),
        (
            {"body": "<picture><source srcset=/w><img src=/i height=16></picture><img src=/p style='width: 1px'>"},
            [],
        ),
        ({"body": "<img src=/i.php?id=4&size=l>"}, ["/i.php?id=4&size=l"]),
        ({"outside": "<img src=/logo.png>"}, []),
        ({"body": "<img src=/a.jpg>", "head": "<meta name=robots content=noimageindex>"}, []),
        ({"body": "".join(f"<img src={path}>" for path in numbered(1001))}, numbered(1000)),
    ],
    ids=range(14),
)
def test_images(offline, markup, images):
    offline.routes = {"/": page(**markup)}
    offline.crawl(images=True, drop_params="size", robots="User-agent: *\nDisallow: /private/")
    assert [image.loc.removeprefix(ORIGIN) for image in read_back(offline.output)["/"].images or ()] == images


def test_an_image_that_recurs_goes_and_switching_on_needs_no_change_and_moves_no_date(offline):
    def route(request):
        return page(*numbered(3), body=f"<img src=/badge.png><img src=/of{request.path}.jpg>", headers={"ETag": "1"})

    offline.routes = {"/*": route}
    offline.crawl()
    plain = offline.output.read_bytes()
    for status in (200, 304):
        offline.crawl(images=True)
        entry = read_back(offline.output)["/p/1"]
        assert ([image.loc for image in entry.images], entry.last_modified) == ([f"{ORIGIN}/of/p/1.jpg"], None)
        assert {request.status for request in offline.requests} == {status}
    offline.crawl()
    assert offline.output.read_bytes() == plain


def test_the_icon_of_one_large_section_goes_too(offline):
    offline.routes = {
        "/": page(*numbered(50), *numbered(60, "/q/")),
        "/p/*": page(body="<img src=/i.gif>"),
        "/q/*": page(),
    }
    offline.crawl(images=True)
    assert "i.gif" not in offline.output.read_text()


VIDEO = {"@type": "VideoObject", "name": "N\x0b" + "n" * 200, "description": "D", "thumbnailUrl": {"url": "/t.jpg"}}
YOUTUBE = "https://www.youtube.com/embed/abcdefghijk"


@pytest.mark.parametrize(
    ("head", "body", "wanted"),
    [
        (
            json_ld({"video": VIDEO | {"contentUrl": "/v.mp4", "duration": "PT1H2S", "uploadDate": "2024-01-02"}}),
            "<video src=/v.mp4></video>",
            ["/t.jpg", "N " + "n" * 98, "D", "/v.mp4", "3602", "2024-01-02"],
        ),
        (
            "<meta property=og:video content=/player><meta property=og:image content=/t.jpg>"
            "<meta name=description content=D>",
            "",
            ["/t.jpg", "Title", "D", "/player"],
        ),
        ("", "<video poster=/t.jpg title=T><source src=/v.webm></video>", ["/t.jpg", "T", "T", "/v.webm"]),
        (
            "",
            f"<iframe src={YOUTUBE}></iframe>",
            ["https://i.ytimg.com/vi/abcdefghijk/hqdefault.jpg", "Title", "Title", YOUTUBE],
        ),
        (
            json_ld(VIDEO | {"name": "N", "embedUrl": "https://player.vimeo.com/video/1", "duration": "PT9H"}),
            "<iframe src=https://player.vimeo.com/video/1?autoplay=1></iframe><iframe src=//maps.example></iframe>",
            ["/t.jpg", "N", "D", "https://player.vimeo.com/video/1"],
        ),
        (
            json_ld(VIDEO | {"name": "It&#8217;s", "contentUrl": "/v.mp4"}),
            "<video poster=/p.jpg><source src=/v.webm><source data-src=/v.mp4></video>",
            ["/t.jpg", "It\u2019s", "D", "/v.mp4"],
        ),
        (
            json_ld(VIDEO | {"name": "N"}),
            "<iframe src=about:blank data-lazy-src=https://player.vimeo.com/video/1></iframe>",
            ["/t.jpg", "N", "D", "https://player.vimeo.com/video/1"],
        ),
        (
            json_ld(VIDEO | {"name": "N", "contentUrl": "https://youtu.be/abcdefghijk"}),
            "",
            ["/t.jpg", "N", "D", YOUTUBE],
        ),
        ("", "<iframe src=https://player.vimeo.com/video/1></iframe>", "has no thumbnail"),
        (json_ld(VIDEO | {"embedUrl": "/"}), "", "has no location"),
        (json_ld(VIDEO | {"contentUrl": "/v.mp4", "description": 5}), "", "has no description"),
    ],
    ids=range(11),
)
def test_videos(offline, ask, head, body, wanted):
    offline.routes = {"/": page(head=head, body=body)}
    offline.crawl(videos=True)
    read_back(offline.output)
    written = [text.removeprefix(ORIGIN) for text in re.findall(r"<video:\w+>([^<]+)", offline.output.read_text())]
    faults = [row["fault"] for row in ask("report", "--json")["markup_faults"]]
    if isinstance(wanted, str):
        assert (written, [wanted in fault for fault in faults]) == ([], [True])
    else:
        assert (written, faults) == (wanted, [])


def article(age, **more):
    published = (datetime.now(UTC) - age).isoformat()
    return page(head=json_ld({"@type": "NewsArticle", "headline": "A &amp; B", "datePublished": published, **more}))


def test_news_has_its_own_file_for_two_days(offline):
    news = offline.output.with_name("sitemap-news.xml")
    offline.routes = {
        "/": page("/now", "/new", "/old", "/future", "/teaser"),
        "/teaser": article(timedelta(hours=1), url="/new"),
        "/now": article(timedelta(0), inLanguage="zh-Hant"),
        "/new": article(timedelta(hours=47), inLanguage="pt_BR"),
        "/old": article(timedelta(hours=49)),
        "/future": article(timedelta(days=-1)),
    }
    offline.crawl(news="The <Paper>")
    stories = {path: entry.news_story for path, entry in read_back(news).items()}
    assert {path: (s.publication_name, s.publication_language, s.title) for path, s in stories.items()} == {
        "/now": ("The <Paper>", "zh-tw", "A & B"),
        "/new": ("The <Paper>", "pt", "A & B"),
    }
    assert "news" not in offline.output.read_text()
    offline.routes |= dict.fromkeys(["/now", "/new"], offline.routes["/old"])
    offline.crawl(news="The <Paper>")
    assert not news.exists()


def test_more_articles_than_a_file_may_have(offline, monkeypatch):
    assert xml.MAX_NEWS_ENTRIES == 1000
    monkeypatch.setattr(xml, "MAX_NEWS_ENTRIES", 10)
    offline.routes = {"/": page(*numbered(11)), "/p/*": article(timedelta(hours=1), inLanguage="en")}
    offline.crawl(news="Paper")
    assert [len(read_back(offline.output.with_name(f"sitemap-news-{n}.xml"))) for n in (1, 2)] == [10, 1]


def versions(**hrefs):
    return "".join(f"<link rel=alternate hreflang={code} href={href}>" for code, href in hrefs.items())


def test_hreflang(offline, ask):
    offline.routes = {
        "/": page(head=versions(EN="/", pt_br="/pt", en_UK="/uk", de="/de", fr="/fr", it="/it", es="//es.example")),
        "/pt": page(headers={"Link": '</>; rel=alternate; hreflang=en, </pt>; rel="alternate"; hreflang="pt-BR"'}),
        "/uk": page(),
        "/de": page(head=versions(de="/de")),
        "/fr": page(head=NOINDEX + versions(en="/", fr="/fr")),
        "/it": page(head=versions(en="/")),
    }
    offline.crawl(hreflang=True)
    found = {path: dict(entry.alternates or ()) for path, entry in read_back(offline.output).items()}
    en, pt, it = {"en": f"{ORIGIN}/"}, {"pt-BR": f"{ORIGIN}/pt"}, {"it": f"{ORIGIN}/it"}
    assert found == {
        "/": en | pt | it | {"es": "https://es.example/"},
        "/pt": en | pt,
        "/it": en | it,
        "/uk": {},
        "/de": {},
    }
    assert sorted(row["fault"] for row in ask("report", "--json")["markup_faults"]) == [
        "de names /de, which does not link back",
        "en_UK is not a code that engines take",
        "fr names /fr, which is not listed",
        "the page does not name itself",
    ]


RAISED = '[{"pattern": "/a/b/c", "url_priority": 0.9}, {"pattern": "/a", "url_priority": 0, "changefreq": "daily"}]'


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"url_priority": "depth"}, ["1.00", "0.85", "0.80", "0.75"]),
        ({"url_priority": "0.9 0.4", "changefreq": "never"}, ["never 0.90", *["never 0.40"] * 3]),
        ({"url_priority": 0.5, "overrides": RAISED}, ["0.50", "daily 0.00", "daily 0.00", "daily 0.90"]),
        ({"url_priority": "1"}, ["1.00"] * 4),
    ],
)
def test_priority_and_changefreq(offline, options, wanted):
    offline.routes = {"/*": page("/a?x=/y", "/a/b/", "/a/b/c/d")}
    summary = offline.crawl(**options)
    read_back(offline.output)
    lines = re.findall("<url>.*", offline.output.read_text())
    assert sorted(" ".join(re.findall(r"<(?:changefreq|priority)>(.*?)<", line)) for line in lines) == sorted(wanted)
    assert any("priority 1.0" in warning for warning in summary.warnings) is (set(wanted) == {"1.00"})
