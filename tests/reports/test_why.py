import re

import pytest

from sitemapbot.reasons import EXPLANATIONS, Reason
from tests.support.crawls import ROOT
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, canonical, page, redirect

LONG = "/" + "x" * 2100
# For each reason: the URL, its route, the options, and what the answer must mention.
CASES = {
    "offsite": ("https://other.example/a", None, {}, "another host"),
    "cdn": ("/cdn-cgi/trace", None, {}, "Cloudflare's"),
    "too_long": (LONG, None, {}, "2,047"),
    "excluded": ("/a", None, {"exclude": "/a*"}, "(/a*)"),
    "not_included": ("/a", None, {"include": "/$ /ok"}, "Widen include"),
    "robots": ("/a", None, {"robots": "User-agent: *\n\nDisallow: /a"}, "line 3: Disallow: /a"),
    "logout": ("/logout", None, {"auth": "a:b"}, "end the login"),
    "may_act": ("/a/delete", None, {"auth": "a:b"}, "in keep"),
    "asset": ("/a.png", None, {}, ".png"),
    "broken_asset": ("/a.png", Reply(403), {"check_assets": True}, "HTTP 403"),
    "nofollow": ("/nofollow", None, {}, "--follow-nofollow"),
    "max_depth": ("/deep", None, {"max_depth": 1}, "Raise max_depth"),
    "max_pages": ("/z", page(), {"max_pages": 2}, "Raise max_pages"),
    "trap": ("/a/a/a", page("/a/a/a/a"), {}, "repeats itself"),
    "server_error": ("/a", Reply(502), {}, "HTTP 502"),
    "throttled": ("/a", Reply(429), {}, "HTTP 429"),
    "challenge": ("/a", Reply(403, headers={"cf-mitigated": "challenge"}), {}, "user_agent"),
    "forbidden": ("/a", Reply(403), {}, "HTTP 403"),
    "unauthorized": ("/a", Reply(401), {}, "--auth user:password"),
    "not_found": ("/a", Reply(410), {}, "HTTP 410"),
    "status": ("/a", Reply(204), {}, "HTTP 204"),
    "redirect": ("/a", redirect("/ok"), {}, f"It redirects to {ORIGIN}/ok"),
    "too_large": ("/a", Reply(body="<div>" * 6000), {}, "nested over 5,000"),
    "noindex": ("/a", page(head=NOINDEX), {}, "meta robots"),
    "login": ("/a", page(body="<input type=password>"), {}, "Cookie"),
    "canonical": ("/a", page(head=canonical("/ok")), {}, f"Its canonical is {ORIGIN}/ok"),
    "canonical_offsite": ("/a", page(head=canonical("//o.example")), {}, "Its canonical is https://o.example/"),
    "duplicate": ("/copy", page("/deep", text="Fine"), {}, f"The original is {ORIGIN}/ok"),
    "view": ("/ok?sort=down", page("/deep", text="Fine", body="<p>9"), {}, f"{ORIGIN}/ok"),
    "broken": ("/a", Reply(200, "\n"), {}, "a blank page"),
    "unlisted": ("/a", page(), {"unlisted": "/a"}, "Change unlisted"),
}
# These need a network, and are in tests/stories/test_why.py.
OVER_A_NETWORK = {"unknown_host", "connection", "certificate", "timeout", "not_html", "soft_404"}
OVER_A_NETWORK |= {"not_fetched"}  # in tests/stories/test_addon.py
OVER_A_NETWORK |= {"stopped", "time_limit", "private_address"}  # in tests/web
OVER_A_NETWORK |= {"error_page", "own_file", "empty"}  # in tests/stories/test_folder.py
OVER_A_NETWORK |= {"private"}  # in tests/stories/test_logins.py
OVER_A_NETWORK |= {"dropped"}  # in tests/stories/test_hooks.py
OVER_A_NETWORK |= {"rendering"}  # in tests/rendering


def test_every_reason_has_a_case_an_explanation_and_a_row_in_the_manual():
    in_manual = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/listing.md").read_text(), re.M)
    assert set(Reason) == CASES.keys() | OVER_A_NETWORK == EXPLANATIONS.keys() == set(in_manual)


@pytest.mark.parametrize("reason", CASES)
def test_each_reason(offline, ask, reason):
    url, route, options, mention = CASES[reason]
    links = [url] if reason not in ("nofollow", "max_depth") else []
    home = page("/ok", *links, body="<a rel=nofollow href=/nofollow>a</a>")
    offline.routes = {"/": home, "/ok": page("/deep", text="Fine"), url: route}
    offline.crawl(**options)
    answer = ask("why", url, "--site", ORIGIN, "--json")
    assert (answer["listed"], answer["reason"], answer["click_path"][0]) == (False, reason, f"{ORIGIN}/")
    assert answer["advice"]
    assert mention in ask("why", url, "--site", ORIGIN)


def test_a_listed_page_with_its_path_and_its_date(offline, ask):
    dated = page(title="\x1b[2J[bold]Hi", headers={"Last-Modified": "Thu, 04 Mar 2021 10:00:00 GMT"})
    offline.routes = {"/": page("/old"), "/old": redirect("/hub"), "/hub": page("/é"), "/%C3%A9": dated}
    offline.crawl()
    answer = ask("why", "www.example.com/é?utm_source=x#top", "--json")
    assert answer["click_path"] == [ORIGIN + path for path in ("/", "/old", "/hub", "/%C3%A9")]
    assert (answer["listed"], answer["lastmod"][:10]) == (True, "2021-03-04")
    assert answer["lastmod_source"] == "from Last-Modified"
    assert "Title      [2J[bold]Hi\n" in ask("why", "/é")


@pytest.mark.parametrize(
    ("url", "mention"),
    [("/nowhere", "--from-sitemap"), ("/private/x", "Disallow: /private"), ("/a/", f"{ORIGIN}/a is listed")],
)
def test_a_url_that_was_never_seen(offline, ask, url, mention):
    offline.routes = {"/": page("/a"), "/a": page()}
    offline.crawl(robots="User-agent: *\nDisallow: /private")
    assert ask("why", ORIGIN + url, "--json")["reason"] == "never_seen"
    assert mention in ask("why", ORIGIN + url)


def test_it_answers_from_the_last_finished_run_and_finds_the_right_store(offline, ask):
    assert "no finished crawl of https://example.com" in ask("why", ORIGIN, exits=1)
    offline.routes = {"/": page("/a/1", "/b/1"), "/*": page()}
    offline.crawl(include="/a/", public_url="https://public.example")
    offline.crawl(include="/b/", force=True)
    offline.crawl(include="/b/", stop_after=1)
    assert ask("why", "https://public.example/a/1", "--json")["listed"]
    assert [ask("why", ORIGIN + path, "--json")["listed"] for path in ("/a/1", "/b/1")] == [True, True]
    assert ask("why", "/a/1", "--include", "/b/", "--json")["reason"] == "not_included"


def test_an_older_crawl_of_a_section_does_not_answer_for_a_newer_one(offline, ask):
    offline.routes = {"/": page("/a/1"), "/a/1": page()}
    offline.crawl(include="/a/")
    offline.routes["/a/1"] = page(head=NOINDEX)
    offline.crawl(force=True)
    assert ask("why", f"{ORIGIN}/a/1", "--json")["reason"] == "noindex"


def test_a_page_behind_one_that_is_gone(offline, ask):
    offline.routes = {"/": page("/blog/"), "/blog/": page("/blog/post"), "/blog/post": page()}
    offline.crawl()
    del offline.routes["/blog/"]
    offline.crawl(force=True)
    assert f"the way to it stops at {ORIGIN}/blog/ (not_found)" in ask("why", "/blog/post")


def test_a_canonical_that_leads_on(offline, ask):
    offline.routes = {"/": page("/a"), "/a": page(head=canonical("/b")), "/b": redirect("/c"), "/c": page()}
    offline.crawl()
    assert f"It names {ORIGIN}/b" in ask("why", "/a")
    assert [row["canonical"] for row in ask("report", "--json")["canonical_faults"]] == [f"{ORIGIN}/b"]
