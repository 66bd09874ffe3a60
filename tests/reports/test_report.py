import csv
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.offline import ORIGIN
from tests.support.pages import Reply, canonical, numbered, page, redirect

HOSTILE = '=1+1 &lt;/script>&lt;img src=x onerror="document.title=1"> é'


@pytest.fixture
def crawled(offline):
    offline.routes = {
        "/": page("/gone", "/old", "/copy", "/odd", "/d/d/d", *numbered(40)),
        "/p/1": page("/gone", "/moved", title=HOSTILE),
        "/p/2": page(text="Twice"),
        "/copy": page(text="Twice"),
        "/old": redirect("/older"),
        "/older": redirect("/p/3"),
        "/moved": redirect("/gone"),
        "/odd": page(head=canonical("/missing")),
        "/gone": Reply(404),
        "/missing": Reply(404),
        "/*": page(),
    }
    offline.crawl()
    offline.crawl(seeds={"/orphan", "/p/1"})


def test_the_data(crawled, ask):
    def paths(urls):
        return [url.removeprefix(ORIGIN) for url in urls]

    report = ask("report", "--json")
    assert (report["listed"], report["by_depth"]) == (43, {"0": 1, "1": 41})
    assert [run["listed"] for run in report["history"]] == [42, 43]
    assert [(s["name"], s["pages"]) for s in report["sections"]["children"]] == [("/p/", 40)]
    broken = {row["url"].removeprefix(ORIGIN): paths(row["linked_from"]) for row in report["broken_links"]}
    assert broken == {"/gone": ["/", "/p/1"], "/missing": ["/odd"], "/moved": ["/p/1"]}
    assert paths(report["redirects"][0]["chain"]) == ["/older", "/p/3"]
    assert paths(row["canonical"] for row in report["canonical_faults"]) == ["/missing"]
    assert report["duplicates"] == [{"url": f"{ORIGIN}/copy", "original": f"{ORIGIN}/p/2"}]
    assert report["traps"] == [{"pattern": "/d/d/d*", "urls": 1}]
    assert paths(row["url"] for row in report["orphans"] + report["changes"]) == ["/orphan", "/orphan"]


def test_csv_holds_no_formula(crawled, ask, tmp_path):
    ask("report", "-o", str(tmp_path / "urls.csv"))
    with (tmp_path / "urls.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["url"].removeprefix(ORIGIN): row for row in csv.DictReader(file)}
    assert rows["/p/1"]["title"] == "'" + HOSTILE.replace("&lt;", "<")
    assert (rows["/gone"]["verdict"], rows["/orphan"]["change"]) == ("not_found", "added")


@pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs chromium on PATH")
def test_the_page_in_a_browser(crawled, ask, tmp_path):
    ask("report", "-o", str(tmp_path / "report.html"))
    flags = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        requests, errors = [], []
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto((tmp_path / "report.html").as_uri())
        table = tab.locator("#urls")
        table.get_by_role("button", name="Next").click()
        assert table.get_by_role("status").inner_text() == "16 to 30 of 50"
        table.get_by_role("searchbox").fill("ONERROR")
        assert HOSTILE.replace("&lt;", "<") in table.locator("tbody tr").inner_text()
        assert table.locator("tbody a").first.get_attribute("href") == f"{ORIGIN}/p/1"
        assert tab.title() == f"Site report: {ORIGIN}"
    assert (len(requests), errors) == (1, [])
