from datetime import UTC, datetime

import pytest

from sitemapbot.page.reader import Answer, Reader
from sitemapbot.urls.addresses import Site
from tests.support.extensions import fast_clock
from tests.support.pages import NOINDEX, Reply, in_turn, page

RELOAD = "document.cookie='pass='+n;location.reload()"


def read(html="", status=200, **headers):
    headers = {name.replace("_", "-"): [value] for name, value in headers.items()}
    return Reader(Site("https://example.com")).read(Answer("/a", status, headers, datetime.now(UTC), html))


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ('<script id="anubis_challenge" type="application/json">{}</script><a href=/imprint>i</a>', "challenge"),
        (f"{NOINDEX}<p>Einen Moment<script src=/guard/challenge.js></script>", "challenge"),
        (f"{NOINDEX}<p>少々お待ちください<script>{RELOAD}</script>", "challenge"),
        (f"<p>Un instant<script>crypto.subtle.digest('SHA-256',x).then(n=>{{{RELOAD}}})</script>", "challenge"),
        ("<script>window._cf_chl_opt={}</script>", "challenge"),
        ("<script src=/Xk/9a?v=1></script><div id=sec-if-cpt-container role=main hidden></div>", "challenge"),
        (f"{NOINDEX}<iframe id=main-iframe src='/_Incapsula_Resource?xinfo=9'>Incident 1</iframe>", "challenge"),
        (f"{NOINDEX}<script src=/_Incapsula_Resource?a=1></script>", "challenge"),
        ("<link rel=stylesheet href=/_fs-ch-1T1w/assets/styles.css><script>load()</script>", "challenge"),
        (f"{NOINDEX}<script src=/lib.js></script><script>challenge(()=>location.reload())</script>", "challenge"),
        (f"{NOINDEX}<p>Thanks for joining the challenge<script src=/app.js></script>", "noindex"),
        (f"{NOINDEX}<script src=/captcha.js></script><a href=/>Home</a>", "noindex"),
        ("<p>Anubis adds &lt;script id=anubis_challenge&gt;<script src=/app.js></script>", None),
        ("<h1>Access Denied</h1>Reference #18.8b24c317.1700000000.3fa", "challenge"),
        ("<script>a()</script><noscript>Your support ID is: 4211999908586705428</noscript>", "challenge"),
        ("<h1>Access Denied</h1>Mend #18.8b24c317.1700000000.3fa <a href=/>Manual</a>", None),
        ("<h1>Access Denied</h1>A novel of 1984", None),
        ("<p>Hash it<script>crypto.subtle.digest('SHA-256',x)</script>", None),
    ],
)
def test_a_challenge_that_says_200(html, reason):
    assert read(html).reason == reason


@pytest.mark.parametrize(
    "vendor",
    [
        "/_Incapsula_Resource?a=1",
        "/_fs-ch-1T1w/challenge.js",
        "/cdn-cgi/challenge-platform/scripts/jsd/main.js",
        "https://a.token.awswaf.com/a/challenge.js",
        "https://www.google.com/recaptcha/api.js",
    ],
)
@pytest.mark.parametrize("app", ["<div id=root></div>", "<app-root></app-root><script src=/main.js></script>"])
def test_an_app_that_loads_a_vendors_script_is_no_challenge(vendor, app):
    html = f"<script src={vendor}></script>{app}"
    assert (read(html).reason, read(NOINDEX + html).reason) == (None, "noindex")


def test_a_redirect_that_only_a_script_can_follow_is_a_challenge():
    html = "<title>One moment</title><script>eval(atob(s))</script>"
    assert read(html, 307).reason == "challenge"
    assert (read(html, 307, location="/b").reason, read("<p>Moved", 307).reason) == ("redirect", "status")


@pytest.mark.parametrize(
    ("status", "alone", "with_retry_after"),
    [
        (420, "throttled", "throttled"),
        (430, "throttled", "throttled"),
        (509, "throttled", "throttled"),
        (403, "forbidden", "throttled"),
        (418, "status", "throttled"),
        (503, "server_error", "server_error"),
        (404, "not_found", "not_found"),
    ],
)
def test_a_rate_limit(status, alone, with_retry_after):
    assert (read(status=status).reason, read(status=status, retry_after="1").reason) == (alone, with_retry_after)


def test_a_rate_limit_is_waited_out(site, crawl):
    site.routes = {"/": page("/a"), "/a": in_turn(Reply(430), Reply(403, headers={"Retry-After": "1"}), page())}
    crawl(*fast_clock(20))
    assert crawl.listed == {"/", "/a"}


@pytest.mark.parametrize(("year", "etag"), [(1970, None), (1980, None), (1985, None), (2020, '"1"')])
def test_an_etag_beside_a_frozen_time(year, etag):
    assert read("<p>Hi", etag='"1"', last_modified=f"Tue, 01 Jan {year} 00:00:01 GMT").etag == etag
