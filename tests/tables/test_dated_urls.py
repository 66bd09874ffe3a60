import pytest

from sitemapbot.tables.cells import TableError
from sitemapbot.tables.dated_urls import dated_urls
from sitemapbot.tables.table import form_of, tables_in

SITE = "https://e.com"


def read(text):
    skipped, data = [], text.replace("@", SITE).encode()
    assert form_of(data) == "table"
    rows = dated_urls(*tables_in(data), SITE, skipped.append)
    return {url.removeprefix(SITE): date for url, date in rows}, " ".join(skipped)


@pytest.mark.parametrize(
    "text",
    [
        "@/a,2024-03-25\n@/b,\n",
        "@/a,2024-03-25\n@/b",
        "@/a 2024-03-25\n@/b\n",
        "@/a|2024-03-25 10:00:00|0.8\n@/b|NULL|0.5\n",
        "\ufeffMy dates\r\n\r\nCreated;Last modified;URL\r\n2001-01-01;25.03.2024;/a\r\n2001-01-01;;/b\r\n",
        'page\tchanged\n/a\t"March 25, 2024"\n/b\t\n',
        "Image,Permalink,Date,post_modified_by,lastmod\n/i.png,/a,2001-01-01,Al,20240325\n/j.png,/b,,,0000-00-00",
        "url,changefreq,updatedAt\n/a,daily,3/25/2024 9:00 AM\n/b,daily,n/a",
        "url,lastmod\n/a,3/25/24 9:00\n/b,",
        "/a,25-Mar-24\n/b,",
        'url,lastmod\n/a,"Monday, March 25, 2024"\n/b,',
        "@/b\n@/b\n@/a,2024-03-25",
        'URL;Geändert am\n"=HYPERLINK(""@/a"";""A"")";25.03.2024\n/b;-',
    ],
)
def test_as_people_save_them(text):
    assert read(text) == ({"/a": "2024-03-25", "/b": ""}, "")


@pytest.mark.parametrize(("other", "date"), [("25/3/2024", "2024-04-03"), ("3/25/2024", "2024-03-04")])
def test_a_column_has_one_order_of_day_and_month(other, date):
    assert read(f"/a,03/04/2024\n/b,{other}")[0] == {"/a": date, "/b": "2024-03-25"}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("URL,Last crawled\n/a,2024-03-25\n/b,2024-03-26", "dates in column B"),
        ("url,a,b\n/a,2020-01-01,2021-01-01\n/b", "dates in column B, C"),
        ("parent,child,lastmod\n/a,/b,2020-01-01", "head the pages' column url"),
        ("url,title\n/a,A\nhtps://e.com/c,C\n/b,B", "1 row with neither a URL nor a path, the first in line 3"),
        ("@/a,About us\n@/b,Our shop", ""),
    ],
)
def test_what_is_not_sure_to_be_a_lastmod_is_none(text, says):
    dates, skipped = read(text)
    assert dates == {"/a": "", "/b": ""} and says in skipped and bool(says) == bool(skipped)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("url,lastmod\n/a,03/04/2024\n", "line 2: '03/04/2024' is no date, or reads two ways"),
        ("/a,25/03/2024\n/b,03/25/2024\n/c,03/04/2024", "line 3: '03/04/2024'"),
        ("url,lastmod\n/a,24/03/25\n", "line 2: '24/03/25'"),
        ("url,lastmod\n/a,45321\n", "line 2: '45321'"),
    ],
)
def test_a_doubtful_date_is_refused(text, cause):
    with pytest.raises(TableError, match=cause):
        read(text)
