import csv
import io
import random

import pytest

from sitemapbot.check.plan import Plan, parse_columns
from sitemapbot.errors import OptionsError
from sitemapbot.tables.table import form_of

SITE = "https://example.com"
A, B, C = (f"{SITE}/{name}" for name in "abc")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "plan.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def pairs(path, columns=None, site=None):
    return [(move.old, move.new) for move in Plan(path, columns and parse_columns(columns), site).moves()]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"Häufigste Seiten;Klicks;CTR\n{A};12;3,5%\n{B};1;0,1%\n", [(A, ""), (B, "")]),
        (f"URL,Last crawled\n{A},12/03/2025\n", [(A, "")]),
        (f"URL\n{A},1,x.html\n{B},2,y.html\n", [(f"{A},1,x.html", ""), (f"{B},2,y.html", "")]),
        (f"{A}\n{B}?ids=1,2\n", [(A, ""), (f"{B}?ids=1,2", "")]),
        (f'sep=:\n"{A}":/b\n', [(A, "/b")]),
        (f"Site:,{SITE}\n\nold,new\n{A},{B}\n{C}\n", [(A, B), (C, "")]),
        (f"{A}, {B}\n", [(A, B)]),
        (f"{A}   /b\n{B} /c\n", [(A, "/b"), (B, "/c")]),
        (f"/é b,{B}\nexample.com/c,410\n", [(f"{SITE}/%C3%A9%20b", B), (C, "410")]),
        (f'old\tnew\tnote\n{A}\t/b\t"big" sale\n{B}\t/c\t"\n', [(A, "/b"), (B, "/c")]),
        (f'"{A}"\t/b\t"two\n{C}"\n', [(A, "/b")]),
        (f"القديم;الجديد\n\u202a{A}\u202c;\u2066/b\u2069\n", [(A, "/b")]),
        (f"URL,Type,Seen,Topic\n{A},text/html,N/A,TCP/IP\n", [(A, "")]),
        (f"Old,New\n{A},410\n{B},410\n", [(A, "410"), (B, "410")]),
        (f"Address,Status\n{A},404\n{B},410\n", [(A, ""), (B, "")]),
        (f"Address,Clicks\n{A},410\n{B},7\n", [(A, ""), (B, "")]),
        (f"New URL,Old URL\n,{C}\n{B},{A}\n", [(C, ""), (A, B)]),
        (f"Moves to the new site\nSite:,{SITE}\n#,redirect_to,URL\n1,{B},{A}\n2,{B},{C}", [(A, B), (C, B)]),
        (f"Staging;Ziel;Alte URL\n{C};{B};{A}\n", [(A, B)]),
        (f"URL to redirect,Redirect URL\n{A},{B}\nTotal,3", [(A, B)]),
        (f"Prüfung,x\n{A},geändert\n".encode("cp1252"), [(A, "")]),
    ],
)
def test_as_people_write_it(saved, content, expected):
    assert pairs(saved(content)) == expected


def test_however_a_spreadsheet_saves_it(saved):
    for seed in range(200):
        pick = random.Random(seed)
        moves = [(f"{A}/{n}{pick.choice(['', ',x', ';y', '?q=1,2'])}", f"/new/{n}") for n in range(pick.randint(1, 9))]
        at, separator, text = pick.randrange(3), pick.choice(",;\t|"), io.StringIO()
        rows = [[*move[:at], pick.choice(["1,5", "a; b", 'say "x"\nnow', "", "A / B"]), *move[at:]] for move in moves]
        rows.insert(pick.randrange(len(rows)), pick.choice([[], ["", "", ""]]))
        header = [*["旧", "新"][:at], "メモ", *["旧", "新"][at:]]
        above = [["計画, 2026"], []] * pick.randrange(2) + [header] * pick.randrange(2)
        style = {
            "quoting": pick.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
            "lineterminator": pick.choice(["\n", "\r\n"]),
        }
        csv.writer(text, delimiter=separator, **style).writerows(above + rows)
        content = f"sep={separator}\r\n" * pick.randrange(2) + text.getvalue()
        assert pairs(saved(content.encode(pick.choice(["utf-8", "utf-8-sig", "utf-16"])))) == moves, seed


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (f"{A},{B},{C}", None, r"ambiguous.* A \(.*B \(.*C \(.*--columns A,B"),
        (f"old,new\nabout.html,{A}\nblog/x,{B}", None, "column A seems to hold paths.*--columns B"),
        (f"About.HTML,{A}\nShop/Index.aspx?id=1,{B}", None, "column A seems to hold paths"),
        (f"{A},x", "A,B", "holds no URL"),
        (A, "A,A", "--columns takes"),
        (A, "Old URL", "--columns takes"),
        ("/a,/b", None, "--against"),
        ("old,new\n", None, "holds no URLs"),
        ("", None, "holds no URLs"),
        (b"PK\x03\x04...", None, "no .xlsx workbook"),
        (A.encode("utf-16-le"), None, "is not text"),
        (f"{A}\n{A}é".encode("cp1252"), None, "line 2: .*not UTF-8"),
        (f'{A},{B}\n{B},"{C}\n{C},{A}\n', None, "line 2: a quotation mark"),
        pytest.param(A + "x" * 200_000, None, "100,000 characters", id="long"),
    ],
)
def test_what_is_refused(saved, content, columns, message):
    with pytest.raises(OptionsError, match=message):
        pairs(saved(content), columns)


def test_named_columns_and_site(saved):
    assert pairs(saved("/a,/b,/c"), "c,1", SITE) == [(C, "/a")]
    assert pairs(saved(f"{A},404"), "A,B") == [(A, "404")]


def test_no_row_is_lost_in_silence(saved):
    table = Plan(saved(f"old,new\nhtps://example.com/a,{B}\n{A},{B}\nBlog,\n,{C}\n{B}"), None, None)
    assert [(move.place.line, bool(move.fault)) for move in table.moves()] == [
        (2, True),
        (3, False),
        (5, True),
        (6, False),
    ]
    assert [(place.line, text) for place, _, text in table.skipped()] == [(4, "Blog")]


def test_a_text_sitemap_is_no_table(saved):
    forms = {f"{A}\n{B},1\n{C} d\n/e": "list", f"{A}\t{B}": "table", "oops\n<urlset>": "other"}
    forms |= {f"{A},1\n{B},x": "either", f"{A}\n{B}\n{C},2024-03-25-news.html": "list"}
    forms |= dict.fromkeys([f"URL\n{A}", f"/a\n{B}", f"{A}\nno\nnor this", "{}", f"# all, sorted\n{A}\n{B}"], "list")
    forms |= dict.fromkeys([f"URL,Clicks\n{A},1", "Old\n/a\n/b", f"URL\n{A}".encode("utf-16")], "table")
    assert {content: form_of(saved(content)) for content in forms} == forms
