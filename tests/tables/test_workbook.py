import re
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from sitemapbot.check.plan import Plan
from sitemapbot.errors import OptionsError
from sitemapbot.tables.dated_urls import dated_urls
from sitemapbot.tables.table import tables_in

SITE = "https://example.com"
A, B, C, D = (f"{SITE}/{name}" for name in "abcd")
SHEET = "xl/worksheets/sheet1.xml"


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def saved(tmp_path):
    def save(book, *replacements):
        book.save(tmp_path / "whole")
        with (
            zipfile.ZipFile(tmp_path / "whole") as whole,
            zipfile.ZipFile(tmp_path / "plan.xlsx", "w", zipfile.ZIP_DEFLATED) as edited,
        ):
            for name in whole.namelist():
                text = whole.read(name).decode()
                for pattern, new in replacements if name == SHEET else ():
                    text, count = re.subn(pattern, new, text)
                    assert count
                edited.writestr(name, text)
        return tmp_path / "plan.xlsx"

    return save


def moves(path, sheet=None):
    return [(move.place.line, move.old, move.new) for move in Plan(path, None, None, sheet).moves()]


def test_titles_links_formulas_and_merged_cells(saved):
    rows = [
        ["Redirects for the new site"],
        [],
        ["Page", "New URL", "Old URL", "Length"],
        ["About", "Our team", A, "=LEN(C4)"],
        ["Shop", f'=HYPERLINK("{D}","Shop")', B],
        ["Cart", None, '=C5&"/cart"'],
        ["Gone", 410.0, C],
    ]
    sheet = (book := workbook(Plan=rows))["Plan"]
    sheet["A4"].hyperlink, sheet["B4"].hyperlink, sheet["C5"].hyperlink = A, C, f"{SITE}/before-the-edit"
    sheet.merge_cells("A1:D1")
    sheet.merge_cells("B5:B6")
    with pytest.raises(OptionsError, match="formula in C6 was saved without its result"):
        moves(saved(book))
    result = r'<c r="C6">(<f>.*?</f>).*?</c>', rf'<c r="C6" t="str">\1<v>{B}/cart</v></c>'
    too_small = '<dimension ref=".*?"', '<dimension ref="A1:A1"'
    assert moves(saved(book, result, too_small)) == [(4, A, C), (5, B, D), (6, f"{B}/cart", D), (7, C, "410")]


def test_the_sheet_of_a_plan(saved):
    rows = [[A, D], [B, D], [C, D]]
    book = workbook(Totals=[["Rows", 3]], Notes=[["Site", SITE]], Draft=rows, Plan=rows[::-1])
    with pytest.raises(OptionsError, match=r"'Notes', 'Draft', 'Plan'\. Name one with --sheet"):
        moves(saved(book))
    assert moves(saved(book), "draft")[0] == (1, A, D)
    book["Draft"].sheet_state = "hidden"
    assert moves(saved(book))[0] == (1, C, D)
    assert [text for *_, text in Plan(saved(book), None, None).skipped()] == ["Notes"]


def test_urls_come_from_every_sheet_with_their_date_cells(saved):
    moment = datetime.fromisoformat("2024-04-03T23:30")
    book = workbook(Blog=[["URL", "Updated"], [A, date(2024, 3, 4)], [B, moment]], Shop=[[C]])
    book.epoch = CALENDAR_MAC_1904
    found = [row for table in tables_in(saved(book).read_bytes()) for row in dated_urls(table, SITE, pytest.fail)]
    assert found == [(A, "2024-03-04"), (B, "2024-04-03"), (C, "")]


@pytest.mark.parametrize(
    ("replacement", "message"),
    [
        (("</row>", "<c/>" * 1_000_000 + "</row>"), "100 times its size"),
        (("</sheetData>", '<row><c r="XFD1"/></row>' * 4 + "</sheetData>"), "over 50,000 cells"),
        (("</sheetData>", ""), "damaged"),
    ],
    ids=["packed", "wide", "damaged"],
)
def test_what_is_refused(saved, monkeypatch, replacement, message):
    monkeypatch.setattr("sitemapbot.tables.workbook._MAX_CELLS", 50_000)
    with pytest.raises(OptionsError, match=message):
        moves(saved(workbook(Plan=[[A, B]]), replacement))
