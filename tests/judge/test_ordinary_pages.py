"""Small sites whose every page is wanted, though each looks like something that is left out."""

import calendar
import random

import pytest

from tests.support.pages import canonical, page, words_for

SIGN_IN = "<form method=post><input name=user><input type=password name=secret><button>Go</button></form>"
WRITE = "<form method=post><input name=who><textarea name=what></textarea><button>Send</button></form>"
KINDS = ["ash", "beech", "cedar"]
TOOLS = {f"/tool-{number}": page(text=words_for(number) * 5) for number in range(9)}


def paragraph(seed):
    return "<p>" + " ".join(words_for((seed, part)) for part in range(6)) + "</p>"


def links(paths):
    return "".join(f'<li><a href="{path}">{words_for(path)}</a>' for path in paths)


def shown(title, body, **parts):
    return page(text="", title=title, body=body, **parts)


def categories(title, heading):
    menu = "".join(f'<a href="/range?wood={kind}">{kind}</a>' for kind in KINDS)
    site = {"/range": shown("Range", f"<h1>Everything</h1>{menu}{links(TOOLS)}")}
    for at, kind in enumerate(KINDS):
        body = f"<h1>{heading.format(kind)}</h1>{menu}{links(list(TOOLS)[at::3])}"
        site[f"/range?wood={kind}"] = shown(title.format(kind), body)
    return site | TOOLS


def records(text, beside=""):
    row = {f"/list?item={kind}": f'<a href="/list?item={kind}">{words_for(kind)}</a>{text(kind)}' for kind in KINDS}
    return {"/list": shown("List", "".join(row.values()))} | {at: shown("List", row[at] + beside) for at in row}


def numbered_pages(title, body):
    paths = {"/archive": 1996} | {f"/archive?no={number}": number for number in range(1990, 1996)}
    return {path: shown(title.format(number), body(number) + links(paths)) for path, number in paths.items()}


def scores(number):
    goals = random.Random(number).choices(range(3), k=8)
    return f"<h2>Season {number}</h2><table><tr>" + "".join(f"<td>{each}" for each in goals) + "</table>"


def thumbnails():
    index = "".join(f'<a href="/large?of={kind}"><img src="/{kind}.jpg?w=90"></a>' for kind in KINDS)
    large = {f"/large?of={kind}": shown("Prints", f'<img src="/{kind}.jpg?w=900">') for kind in KINDS}
    return {"/prints": shown("Prints", index)} | large


def under_one_canonical(paths, more=""):
    head = canonical("/works")
    works = {
        path: shown(words_for(path), f"<p>Ink, {words_for((path, 1))}</p>{more.format(path[-3:])}", head=head)
        for path in paths
    }
    return {"/works": shown("Works", links(works), head=head)} | works


def with_a_members_box():
    forms = {"/write": WRITE, "/convert": "<form><input name=inches></form>", "/history": paragraph(1) * 5}
    return {"/club": shown("Club", SIGN_IN + paragraph(2) * 5 + links(forms))} | {
        path: shown(words_for(path), SIGN_IN + body) for path, body in forms.items()
    }


def with_a_short_last_page():
    first, last = links(list(TOOLS)[:8]) + links(["/stock?skip=8"]), links(list(TOOLS)[8:]) + links(["/stock"])
    return {"/all": shown("All", links([*TOOLS, "/stock"])), "/stock": shown("Stock", first)} | {
        "/stock?skip=8": shown("Stock", last),
        **TOOLS,
    }


SITES = {
    "a last page with one row": with_a_short_last_page(),
    "categories that add a word to the title": categories("Range: {} handles", "Range"),
    "categories named only in the heading": categories("Range", "{}"),
    "posts that add a comment form": records(paragraph, WRITE),
    "a post longer than all the others": records(lambda kind: paragraph(kind) * (9 if kind == "ash" else 1)),
    "branches whose addresses are on the index": records(lambda kind: f"<p>{words_for((kind, 1))} Lane</p>"),
    "one price a year": numbered_pages("Price in {}", lambda number: f"<p>{number * 3.7:.2f}</p>"),
    "small scores": numbered_pages("Scores", scores),
    "a year's documents": numbered_pages("Papers", lambda year: links(f"/{year}-{kind}.pdf" for kind in KINDS)),
    "the thumbnail's file at full size": thumbnails(),
    "short pages under a layout's canonical": under_one_canonical([f"/works/{kind}" for kind in KINDS]),
    "one page under a layout's canonical": under_one_canonical(["/works/ash"]),
    "records whose canonical drops the query": under_one_canonical(
        [f"/works?id={kind}" for kind in KINDS], "<img src=/{}.jpg>"
    ),
    "other forms beside a members' box": with_a_members_box(),
    "a short article with a form to sign in": {"/note": shown("Note", paragraph(3) + SIGN_IN)},
}


@pytest.mark.parametrize("name", SITES)
def test_every_page_is_listed(offline, name):
    site = SITES[name]
    offline.routes = {"/": page(next(iter(site)))} | site
    offline.crawl()
    assert offline.listed == {"/", *site}


def test_an_empty_calendar_ends_though_its_address_only_counts_months(offline):
    def month(request):
        offset = int(request.path.partition("=")[2] or 0)
        year, number = divmod(2020 * 12 + offset, 12)
        days = "".join(f"<td>{day}" for day in calendar.Calendar().itermonthdays(year, number + 1) if day)
        onward = links(f"/diary?step={offset + step}" for step in (-1, 1))
        return shown("Diary", f"<h2>{calendar.month_name[number + 1]} {year}</h2><table><tr>{days}</table>{onward}")

    offline.routes = {"/": page("/diary"), "/diary*": month}
    offline.crawl(max_pages=300)
    assert len(offline.listed) < 30
    assert len(offline.requests) < 300


def test_a_large_family_of_views_gives_the_same_list_each_night(offline):
    """Few of them have figures of their own, and each night fetches other ones."""
    paths = [f"/board?pick={number:04}" for number in range(3000)]

    def picked(request):
        line = f"<p>Counted {99 * int(request.path[-4:])} visits in all</p>" if request.path in paths[100::7] else ""
        return shown("Board", paragraph(4) + line)

    offline.routes = {"/": page("/board"), "/board": shown("Board", paragraph(4) + links(paths)), "/board?*": picked}
    for _ in range(3):
        offline.crawl()
        assert offline.listed == {"/", "/board"}
