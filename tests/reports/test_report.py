import csv
import json
import random
import re
from contextlib import closing
from urllib.parse import quote

import pytest

from sitemapbot.errors import Code, HeldBackError, SitemapError, warning
from sitemapbot.publish.run_log import RunLog
from sitemapbot.reasons import Reason, meaning_of
from sitemapbot.reports import faults
from sitemapbot.reports.result import Result
from sitemapbot.reports.words import advice_for
from sitemapbot.store.store import open_store
from sitemapbot.text import readable
from sitemapbot.urls.spelling import resolve
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, canonical, numbered, page, redirect

HOSTILE = '=1+1 &lt;/script>&lt;img src=x onerror="document.title=1"> é'


def paths(urls):
    return [url.removeprefix(ORIGIN) for url in urls]


def by_path(rows, key):
    return {row["url"].removeprefix(ORIGIN): row[key] for row in rows}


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
        "/d/d/d": page("/d/d/d/d"),
        "/gone": Reply(404),
        "/missing": Reply(404),
        "/*": page(),
    }
    offline.crawl()
    offline.crawl(seeds={"/orphan", "/p/1"})


@pytest.mark.on_both_databases
def test_the_data(offline, crawled, ask):
    report = ask("report", "--json")
    assert (report["listed"], report["by_depth"]) == (43, {"0": 1, "1": 41})
    assert [run["listed"] for run in report["history"]] == [42, 43]
    assert [(run["listed"], run["reported"]) for run in report["runs"]] == [(42, False), (43, True)]
    assert [(s["name"], s["pages"]) for s in report["sections"]["children"]] == [("/p/", 40)]
    broken = {path: paths(urls) for path, urls in by_path(report["broken_links"], "linked_from").items()}
    assert broken == {"/gone": ["/", "/p/1"], "/missing": ["/odd"], "/moved": ["/p/1"]}
    assert paths(report["redirects"][0]["chain"]) == ["/older", "/p/3"]
    holders = {path: paths(urls) for path, urls in by_path(report["redirects"], "linked_from").items()}
    assert holders == {"/old": ["/"], "/older": [], "/moved": ["/p/1"]}
    assert paths(row["canonical"] for row in report["canonical_faults"]) == ["/missing"]
    assert report["duplicates"] == [{"url": f"{ORIGIN}/copy", "original": f"{ORIGIN}/p/2"}]
    assert report["traps"] == [{"pattern": "/d/d/d*", "urls": 2}]
    assert paths(row["url"] for row in report["orphans"] + report["changes"]) == ["/orphan", "/orphan"]
    assert [(fix["what"], fix["pages"]) for fix in report["to_fix"]] == [
        ("3 broken links", 3),
        ("3 redirects", 2),
        ("1 trap", 2),
        *((what, 1) for what in ("1 canonical fault", "1 duplicate", "1 orphan")),
    ]


def test_csv_keeps_its_columns_and_holds_no_formula(crawled, ask, tmp_path):
    ask("report", "-o", str(tmp_path / "urls.csv"))
    with (tmp_path / "urls.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["url"].removeprefix(ORIGIN): row for row in csv.DictReader(file)}
    assert list(rows["/"])[:9] == "url verdict detail depth lastmod title related found_on change".split()
    assert rows["/p/1"]["title"] == "'" + HOSTILE.replace("&lt;", "<")
    assert (rows["/gone"]["verdict"], rows["/orphan"]["change"]) == ("not_found", "added")
    assert (rows["/gone"]["meaning"], rows["/gone"]["advice"]) == ("not found", advice_for("not_found"))


def test_a_broken_link_counts_once_and_names_its_pages(offline, ask, monkeypatch):
    offline.routes = {
        "/": page("/moved", "/loop", "/hop/0", "/members", "/challenge", "/nowhere", *numbered(30)),
        "/challenge": Reply(403, headers={"cf-mitigated": "challenge"}),
        "/nowhere": redirect("http://"),
        "/p/*": page("/gone"),
        "/moved": redirect("/moved-again"),
        "/moved-again": redirect("/lost"),
        "/loop": redirect("/loop-back"),
        "/loop-back": redirect("/loop"),
        "/hop/*": lambda request: redirect(f"/hop/{int(request.path[5:]) + 1}"),
        "/members": Reply(403),
    }
    offline.crawl(seeds={"/only-in-the-sitemap"})
    rows = ask("report", "--json")["broken_links"]
    assert by_path(rows, "fault") == {
        "/gone": "not found (HTTP 404)",
        "/moved": "redirects to a broken URL: not found (HTTP 404)",
        "/loop": "redirects in a loop",
        "/hop/0": "redirects without end",
        "/nowhere": "redirects to an invalid address",
        "/only-in-the-sitemap": "not found (HTTP 404)",
    }
    assert by_path(rows, "leads_to")["/moved"] == f"{ORIGIN}/lost"
    assert [row["pages"] for row in rows] == [len(row["linked_from"]) for row in rows] == [30, 1, 1, 1, 1, 0]
    assert offline.result.summary.broken_links == 6
    monkeypatch.setattr(faults, "MOST_HOLDERS", 10)
    first = ask("report", "--json")["broken_links"][0]
    assert (first["pages"], len(first["linked_from"])) == (30, 10)


def test_a_failing_page_is_named_whether_it_is_kept_or_not(offline, ask):
    offline.routes = {"/": page(*numbered(20)), "/p/*": page()}
    offline.crawl()
    offline.routes |= {"/p/1": Reply(500), "/p/2": Reply(429), "/p/3": Reply(403), "/p/4": Reply(401)}
    offline.crawl()
    report = ask("report", "--json")
    assert by_path(report["failing"], "kept") == {"/p/1": True, "/p/2": True, "/p/3": False, "/p/4": False}
    assert by_path(report["failing"], "fault")["/p/1"] == "a server error (HTTP 500)"
    assert by_path(report["urls"], "failure")["/p/1"] == "server_error"
    assert [(fix["table"], fix["pages"]) for fix in report["to_fix"]] == [("failing", 4)]


@pytest.mark.on_both_databases
def test_canonicals_that_count_for_nothing_and_copies_that_name_themselves(offline, ask):
    invalid = ["http://", "javascript:void(0)", "ftp://example.com/a", "https://exa mple.com/", "http://[", ""]
    languages = "".join(f'<link rel=alternate hreflang={name} href="/{name}">' for name in ("en-gb", "en-us"))
    routes = {f"/bad/{at}": page(head=canonical(href)) for at, href in enumerate(invalid)} | {
        "/bad/header": page(headers={"Link": "<http://>; rel=canonical"}),
        "/in-body": page(body=canonical("/")),
        "/good": page(head=canonical("/good")),
        **{path: page(text="Twice", head=canonical(path)) for path in ("/rye", "/wheat")},
        **{path: page(text="English", head=canonical(path) + languages) for path in ("/en-gb", "/en-us")},
    }
    offline.routes = {"/": page(*routes), **routes}
    offline.crawl()
    assert offline.listed == offline.routes.keys()
    report = ask("report", "--json")
    found = by_path(report["canonical_faults"], "fault")
    assert "outside the page's head" in found.pop("/in-body")
    assert found.keys() == {path for path in routes if path.startswith("/bad/")}
    assert all("invalid" in fault for fault in found.values())
    assert report["duplicates"] == [{"url": f"{ORIGIN}/wheat", "original": f"{ORIGIN}/rye", "listed": True}]


@pytest.mark.on_both_databases
def test_another_scheme_or_www_is_a_fault_of_the_page_that_writes_it(offline, ask):
    routes = {
        "/scheme": page(
            "HTTP://Example.com/good", "http://example.com/www?utm_id=1", head=canonical("http://example.com/scheme")
        ),
        "/www": page("//www.example.com/good", head=canonical("https://www.example.com/www")),
        "/both": page(head=NOINDEX + '<link rel=alternate hreflang=de href="http://www.example.com">'),
        "/header": page(headers={"Link": "<http://example.com/header>; rel=canonical"}),
        "/base": page("good", head='<base href="http://example.com/">'),
        "/good": page(
            *(
                ORIGIN,
                f"{ORIGIN}:443/",
                "//example.com/",
                "http://example.com.test/",
                "/good?utm_id=http://example.com/",
            ),
            head=canonical(f"{ORIGIN}/good"),
        ),
    }
    offline.routes = {"/": page(*routes), **routes}
    offline.crawl()
    report = ask("report", "--json")
    assert by_path(report["canonical_faults"], "fault") == {
        "/scheme": "the canonical names the site with http://",
        "/header": "the canonical names the site with http://",
        "/www": "the canonical names the site with www.",
    }
    assert by_path(report["misaddressed"], "links") == {
        "/scheme": ["http://example.com/good", "http://example.com/www"],
        "/base": ["http://example.com/good"],
        "/www": ["https://www.example.com/good"],
        "/both": ["http://www.example.com/"],
    }
    assert [fix["what"] for fix in report["to_fix"]] == [
        *("4 pages with links to another address of the site", "3 canonical faults")
    ]


def test_a_copy_may_name_itself_and_the_public_site(offline, ask):
    offline.routes = {
        "/": page(f"{ORIGIN}/a", "https://www.shop.test/b", head=canonical("https://www.shop.test/")),
        "/a": page("https://shop.test/b"),
        "/b": page(),
    }
    offline.crawl(public_url="https://www.shop.test")
    report = ask("report", "--json")
    assert by_path(report["misaddressed"], "links") == {"https://www.shop.test/a": ["https://shop.test/b"]}
    assert report["canonical_faults"] == []


def test_an_earlier_edit_is_not_given_as_the_cause_of_a_new_date(offline, ask):
    offline.routes = {"/": page("/a"), "/a": page(text="Wheat")}
    offline.crawl()
    offline.routes["/a"] = page(text="Rye")
    offline.crawl()
    with closing(open_store(offline.options)) as store:  # as if that run had been long ago, and could give no date
        store.database.execute("UPDATE records SET since = '2022-01-01T00:00:00Z', lastmod = NULL")
        store.database.commit()
    offline.routes["/a"] = page(text="Rye", head='<meta property="article:modified_time" content="2021-03-04">')
    offline.crawl()
    (row,) = ask("report", "--json")["changes"]
    assert (row["meaning"], row["edit"]) == ("it has a new date, from Open Graph", None)


def test_what_was_not_checked_says_so(offline, ask):
    offline.routes = {"/": page()}
    offline.crawl(cut_traps=False)
    always = {"assets", "other_hosts", "orphans"}
    assert ask("report", "--json")["not_checked"].keys() == always | {
        *("markup_faults", "traps", "families", "changes", "noise")
    }
    offline.crawl(hreflang=True)
    assert ask("report", "--json")["not_checked"].keys() == always | {"videos", "news"}


@pytest.mark.parametrize("options", [{}, {"max_depth": 1}, {"include": "/p/"}])
def test_orphans_are_in_doubt_when_links_may_have_been_missed(offline, ask, options):
    offline.routes = {"/": page("/p/1"), "/p/*": page()}
    offline.crawl(seeds={"/p/2"}, from_sitemap=True, **options)
    report = ask("report", "--json")
    assert (len(report["orphans"]), "orphans" in report["not_checked"]) == (1, bool(options))


def test_under_revisit_an_unlisted_page_still_holds_its_links(offline, ask):
    offline.routes = {"/": page("/a", "/b", "/c", *numbered(20)), "/p/*": page(), "/a": page("/gone")}
    offline.routes |= {"/b": page("/gone", head=NOINDEX), "/c": page("/gone", head=canonical("/p/1"))}
    for _ in range(3):
        offline.crawl(revisit=7)
        assert by_path(ask("report", "--json")["broken_links"], "pages") == {"/gone": 3}


def test_no_reason_is_told_by_its_code_and_no_advice_is_a_flag():
    for reason in Reason:
        assert "_" not in meaning_of(reason)
        assert advice_for(reason) and not re.search(r"--\w|\bcommand\b|this machine", advice_for(reason))


def test_a_client_is_shown_no_code_and_nothing_of_the_crawlers_machine(offline, ask, tmp_path):
    def shown():
        ask("report", "-o", str(tmp_path / "report.html"))
        html = (tmp_path / "report.html").read_text()
        for text in (html, json.dumps(ask("report", "--json")["runs"])):
            assert not re.search(f"{tmp_path}|/srv/|notify|--force|server_error|not_found|soft_404", text)
        return html

    offline.routes = {
        "/": page("/odd", "/hub", "/boom", "/late", *numbered(20)),
        "/odd": page(head=canonical("/missing")),
        "/hub": page("/behind"),
        "/boom": Reply(500),
        **dict.fromkeys(["/behind", "/p/*"], page()),
    }
    offline.crawl()
    offline.routes |= {"/hub": Reply(404), "/late": page(), "/p/1": Reply(500)}
    offline.crawl(fail_on=["failed_urls"])
    html = shown()
    assert html.count("1 URL failed (a server error)") == html.count("turned broken (1: not found)") == 1
    changes = ask("report", "--json")["changes"]
    assert by_path(changes, "reason")["/late"] == "was not_found"
    assert by_path(changes, "meaning") == {
        "/late": "was left out: not found",
        "/hub": "not found (HTTP 404)",
        "/behind": f"not reached: the way to it stops at {ORIGIN}/hub (not found)",
    }
    offline.routes["/p/*"] = Reply(404)
    with pytest.raises(HeldBackError, match=r"sitemap.xml would go \(19 not_found\)"):
        offline.crawl()
    assert "in the old sitemap would go (19: not found)" in shown()
    full = SitemapError("Cannot write /srv/www.", code=Code.OUTPUT)
    RunLog(offline.options).end(Result.of(full, [warning("Could not notify.", code=Code.NOTIFY)]))
    assert "The cause was on the crawler" in shown()


def test_every_trap_is_a_row_even_among_listed_pages(offline, ask):
    paths = [f"/{name}/{name}/{name}" for name in "abcdefghijkl"]
    offline.routes = {"/": page(*paths, "/a/a/about"), "/*": page()} | {path: page(path + path[:2]) for path in paths}
    offline.crawl()
    report = ask("report", "--json")
    assert sum(row["urls"] for row in report["traps"]) == report["by_reason"]["trap"] == 24


@pytest.mark.parametrize(
    "shown", ["/café", "/مقالات/خبز?ص=2", "/レシピ/食パン", "/می\u200cشود", "/my file[1].pdf", "https://a.example/😀"]
)
def test_a_url_is_readable_in_any_script(shown):
    assert readable(quote(shown, safe="/:?=")) == shown


@pytest.mark.parametrize(
    "url",
    [
        *(
            quote(f"/a{each}b")
            for each in "\u202e\u2066\u200f\u061c\u200b\u200d\u00ad\u00a0\u3164\u2215\n\x1b\x85%?#\\"
        ),
        *("/a%2Fb", "/a%20", "/a%20%20b", "/%93%FA%96%7", "/caf%E9", "/100%", "https://xn--80ak6aa92e.example/"),
    ],
)
def test_what_could_mislead_stays_escaped(url):
    assert readable(url) == url


def test_a_readable_url_leads_to_the_same_place():
    shuffle = random.Random(19)
    pieces = [*map(quote, 'aé食خ %?#[|"\u202e\u200c\u3000\x00😀'), "%E9", "%C3", "%2F", "/", "?", "="]
    assert readable("/a\u202eb\x1b") == "/a%E2%80%AEb%1B"
    for _ in range(2000):
        url = resolve("/x" + "".join(shuffle.choices(pieces, k=8)), ORIGIN)
        assert resolve(readable(url[1]), ORIGIN) == url
