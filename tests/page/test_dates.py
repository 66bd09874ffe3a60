# ruff: noqa: RUF001
import json

import pytest

from sitemapbot.page.feeds import feed_dates, post_dates
from tests.page.test_reader import json_ld, read

DAY = "2022-03-14"


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("2022-03-14 10:00:00 +0100 CET", "2022-03-14T09:00:00+00:00"),
        ("2022-03-14 10:00:00.123456789 -0300 -03", "2022-03-14T13:00:00+00:00"),
        ("2022-03-14 10:00:00 &#43;0000 UTC", "2022-03-14T10:00:00+00:00"),
        ("2022-03-14 10:00:00 UTC", "2022-03-14T10:00:00+00:00"),
        ("2022-03-14T10:00:00&#43;02:00", "2022-03-14T08:00:00+00:00"),
        ("2022-03-14T10:00:00+01:00[Europe/Paris]", "2022-03-14T09:00:00+00:00"),
        ("Mon Mar 14 2022 10:00:00 GMT+0100 (Central European Time)", "2022-03-14T09:00:00+00:00"),
        ("1647252000", "2022-03-14T10:00:00+00:00"),
        ("March 14, 2022", DAY),
        ("2022/03/14", DAY),
        ({"@value": DAY}, DAY),
        ([DAY], DAY),
        ("0001-01-01 00:00:00 +0000 UTC", None),
        ("Fri, 03/04/2022 - 10:00", None),
    ],
    ids=str,
)
def test_structured_dates_as_generators_spell_them(written, date):
    assert read(json_ld({"dateModified": written})).declared == date


@pytest.mark.parametrize(
    "html",
    [
        '<script type="application/ld+json">/*<![CDATA[*/{"dateModified": "2022-03-14"};/*]]>*/</script>',
        '<script type="application/ld+json">{&quot;dateModified&quot;: &quot;2022-03-14&quot;}</script>',
        '<meta name="DCTERMS.modified" content="2022-03-14">',
        "<footer>This page was last edited on 14 March 2022, at 09:12.</footer>",
        "<p>Published 2 May 2020 · Updated: Mon, Mar. 14th, 2022",
        "<dl><dt>Last modified</dt>\n<dd><b>2022/03/14</b> 12:00</dd></dl>",
        '<p>Updated <time datetime="2022-03-14">long ago</time>',
        "<p>Last updated 03/14/2022",
        '<time class="entry-date published" datetime="2020-01-02"></time><time class="updated" datetime="2022-03-14">',
        '<p>Updated <relative-time datetime="2022-03-14">last year</relative-time>',
        '<p>Updated <a title="03/14/2022 11:40 AM" href="/activity">4 years</a> ago',
        '<p><a title="2020/01/02 11:31">6年</a>前に追加. <a title="2022/03/14 11:40">4年</a>前に更新.',
        "<p>Stand: 14.03.2022",
        "<p>Publié le 2 janvier 2020 mis à jour le lundi 14 mars 2022",
        "<p>Page mise à jour le 14 mars 2022",
        "<p>Aktualisiert: Mo., 14.03.2022",
        "<p>Ostatnia aktualizacja: poniedziałek, 14 marca 2022",
        "<p>Обновлено в понедельник, 14 марта 2022",
        json_ld({"url": "/?p=7", "headline": "Own", "dateModified": DAY}) + "<title>Own | Site</title>",
        json_ld({"url": "/first", "dateModified": DAY}) + '<link rel="canonical" href="/first">',
        json_ld({"datePublished": DAY, "dateModified": "2022-03-01"}),
        '<meta property="article:published_time" content="2022-03-14"><p>Updated 1 March 2022',
        "<p>Diese Seite wurde zuletzt am 14. März 2022 um 10:16 Uhr bearbeitet.",
        "<p>Zuletzt geändert: Montag, 14.03.2022",
        "<p>La dernière modification de cette page a été faite le 14 mars 2022 à 10:16.",
        "<p>Mis à jour le 14/03/2022",
        "<p>Esta página se editó por última vez el 14 mar 2022 a las 10:16.",
        "<p>Última actualización: 14 de marzo de 2022",
        "<p>Questa pagina è stata modificata per l'ultima volta il 14 mar 2022 alle 10:16.",
        "<p>Esta página foi editada pela última vez às 10h16min de 14 de março de 2022.",
        "<p>Deze pagina is voor het laatst bewerkt op 14 mrt 2022 om 10:16.",
        "<p>Tę stronę ostatnio edytowano 14 mar 2022, 10:16.",
        "<p>Эта страница в последний раз была отредактирована 14 марта 2022 в 10:16.",
        "<p>Обновлено: 14.03.2022",
        "<p>最終更新 2022年3月14日 (月) 10:16",
        "<p>2022年3月14日 更新",
        "<p>公開日：2020年1月2日 更新日：2022年3月14日",
        "<p><span>2020年1月2日</span><span>更新</span><span>2022年3月14日</span>",
        "<p>本页面最后修订于2022年3月14日 (星期一) 10:16。",
        "<p>이 문서는 2022년 3월 14일 (월) 10:16에 마지막으로 편집되었습니다.",
        "<p>최종 수정일: 2022. 3. 14.",
        "<p>Sayfa en son 10.16, 14 Mart 2022 tarihinde değiştirildi.",
        "<p>Son güncelleme: 14 Mart 2022",
        "<p>Sidan redigerades senast den 14 mars 2022 kl. 10.16.",
        '<article><h1><a href="/page">Own</a></h1><p>Updated 14 March 2022</article>',
        "<main>Updated 14 March 2022</main><footer>Last updated 1 May 2024</footer>",
        '<p>Updated 14 March 2022<div id="comments"><p>Edited 1 May 2024</div>',
    ],
)
def test_the_date_that_a_page_gives(html):
    assert read(html).declared == DAY


@pytest.mark.parametrize(
    "html",
    [
        '<p>Published <time datetime="2022-03-14">14 March 2022</time>',
        "<p>The timetable was updated because the fair moved to 14 March 2022.",
        "<p>The law was modified on 14 March 2022.",
        "<p>Last updated 03/04/2022",
        "<p>Kontostand: 14.03.2022",
        "<p>Visit our stand: 14 March 2022",
        json_ld({"url": "/other", "headline": "Other", "dateModified": DAY}) + "<title>Own | Site</title>",
        "<p>Last updated 03.04.2022",
        "<p>Mis à jour le 03/04/2022",
        "<p>Last updated 31 February 2022",
        "<p>Last updated 14 March 2031",
        "<p>Updated 14 March 2022<p>Updated 15 March 2022",
        "<h2>Recently updated</h2><p>14 March 2022",
        '<div class="comment-body">Last edited 14 March 2022</div>',
        "<!-- Last updated 14 March 2022 --><script>'Last updated 14 March 2022'</script>",
        "<aside>Last updated 14 March 2022</aside>",
        '<ul><li><a href="/other">Other</a> <i>Updated 14 March 2022</i></ul>',
        '<div><h2><a href="/other">Other</a></h2><p>Updated 14 March 2022</div>',
        "<article>A question</article><article>A reply. Last edited 14 March 2022</article>",
    ],
)
def test_what_is_not_its_modified_date(html):
    assert read(html).declared is None


def test_a_scheduled_post_is_no_older_than_its_publication():
    saved, published = "2022-03-01T09:00:00", "2022-03-14T07:00:00"
    entry = f'<entry><link href="/a"/><updated>{saved}Z</updated><published>{published}Z</published></entry>'
    assert list(feed_dates(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>')) == [
        (None, "/a", f"{published}Z")
    ]
    post = {"id": 1, "modified_gmt": saved, "date_gmt": published}
    assert list(post_dates(json.dumps([post]))) == [(1, f"{published}Z")]


def test_dots_put_the_day_first_outside_english():
    assert read("<p>Aktualisiert am 03.04.2022").declared == "2022-04-03"


@pytest.mark.parametrize(
    "text", ["", "<", "<html>Not found", "[" * 100_000, '{"items": [1, {"url": 2}]}', "[{}, null]"], ids=len
)
def test_anything_else_holds_no_dates(text):
    assert [*feed_dates(text), *post_dates(text)] == []
