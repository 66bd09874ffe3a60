import json
import logging

import pytest

from sitemapbot.errors import HeldBackError, OptionsError
from sitemapbot.options import Options
from tests.reports.test_diff import menu
from tests.support.inbox import Inbox
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, Reply, numbered, page, redirect

SITE = {"/": menu(*numbered(49)), "/p/*": page()}


def hidden(count):
    return SITE | dict.fromkeys(numbered(count), page(head=NOINDEX))


def test_with_no_option_pages_that_the_site_takes_out_are_a_warning_once(offline):
    offline.routes = SITE | {"/p/9": page("/docs/"), "/docs/": page("/docs/a", "/docs/b"), "/docs/*": page()}
    offline.crawl()
    offline.routes |= {"/p/1": page(head=NOINDEX), "/p/2": page(head=NOINDEX), "/p/3": Reply(404), "/p/4": Reply(401)}
    summary = offline.crawl(robots="User-agent: *\nDisallow: /docs/", exclude="/p/5")
    assert [(problem.code, problem.message[:15], problem.url) for problem in summary.problems] == [
        ("newly_disallowed", "3 listed pages ", f"{ORIGIN}/docs/"),
        ("newly_noindex", "2 listed pages ", f"{ORIGIN}/p/1"),
        ("newly_broken", "2 listed pages ", f"{ORIGIN}/p/3"),
    ]
    assert (summary.changes, offline.result.exit_code) == ({"added": 0, "changed": 0, "removed": 8}, 0)
    assert offline.crawl(robots="User-agent: *\nDisallow: /docs/").problems == []


@pytest.mark.on_both_databases
def test_a_listed_page_that_redirects_to_nowhere_is_broken_and_one_that_has_moved_is_not(offline, ask):
    offline.routes = dict(SITE)
    offline.crawl()
    offline.routes |= {"/p/1": redirect("/p/9"), "/p/2": redirect("/p/2"), "/p/3": redirect("/gone")}
    (problem,) = offline.crawl().problems
    assert (problem.code, problem.message[:15], problem.url) == ("newly_broken", "2 listed pages ", f"{ORIGIN}/p/2")
    moved, looping, lost = (row["reason"] for row in ask("diff", "--json")["removed"])
    assert moved.endswith("(HTTP 301)") and "in a loop" in looping and "to a broken URL" in lost


def test_each_condition_that_holds_is_an_alert_and_the_sitemap_is_published(offline):
    offline.routes = SITE
    offline.crawl(fail_on="added>0 removed>0 broken_links>0 listed<50%")
    assert offline.result.exit_code == 0
    offline.routes = hidden(5) | {"/": menu(*numbered(49), "/dead")}
    holding = ["removed>4", "removed>=10%", "listed<46", "broken_links>0", "noindex>4.5", "newly_noindex"]
    offline.crawl(fail_on=[*holding, "removed>5", "removed>10%", "added>0", "listed<=44", "newly_broken"])
    result = offline.result
    assert (result.outcome, result.exit_code, result.error, len(offline.listed)) == ("published", 4, None, 45)
    alerts = [problem.message for problem in result.problems if problem.code == "alert"]
    assert [alert.split()[1].rstrip(":") for alert in alerts] == holding
    assert alerts[1] == "Alert removed>=10%: it is 5, or 10.0% of the 50 pages listed before."
    assert alerts[3] == f"Alert broken_links>0: it is 1, e.g. {ORIGIN}/dead on /"


@pytest.mark.parametrize(
    "typed", ["removed>1000 shrunk", " Removed > 1,000, shrunk", ["removed", ">", "1000", "shrunk"]]
)
def test_conditions_as_people_type_them(typed):
    assert Options.parse({"url": ORIGIN, "fail_on": typed}).fail_on == ("removed>1000", "shrunk")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"fail_on": "removed"}, "in a shell quotes"),
        ({"fail_on": "remove>5"}, "Did you mean removed"),
        ({"fail_on": "erosion>1"}, "takes no bound"),
        ({"fail_on": "removed>-1"}, "such as 'removed>5'"),
        ({"fail_on": "removed>2,5%"}, "such as 'removed>5'"),
        ({"notify": "json://127.0.0.1/ https://hooks.invalid/s3cret"}, "number 2 is not one that Apprise knows"),
    ],
)
def test_a_bad_value_is_explained(options, says, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(OptionsError, match=says) as refusal:
        Options.parse({"url": ORIGIN, **options})
    assert "s3cret" not in str(refusal.value) + caplog.text


def test_one_message_for_each_bad_run_and_one_when_it_recovers(offline, site, serve, caplog, ask):
    caplog.set_level(logging.DEBUG)
    site.routes, down = {"/s3cret": Reply(200)}, serve()
    with Inbox() as inbox:
        hooks = [hook.origin.replace("http", "json") + "/s3cret" for hook in (down, site)]
        options = {"notify": [*hooks, inbox.url], "fail_on": "removed>2"}
        for count in (0, 0, 30, 5, 5, 5):
            offline.routes = hidden(count)
            if count == 30:
                with pytest.raises(HeldBackError):
                    offline.crawl(**options)
                held_back, status = offline.result, ask("status", "--json", exits=1)
            else:
                offline.crawl(**options)
    titles = [f"sitemapbot: {ORIGIN}/ {what}" for what in ("held back", "alert", "recovered")]
    posts = [json.loads(request.body) for request in site.requests]
    assert [post["title"] for post in posts] == [message["Subject"] for message in inbox.messages] == titles
    assert [post["type"] for post in posts] == ["failure", "warning", "success"]
    assert "30 of the 50 URLs" in posts[0]["message"] and "--force" in posts[0]["message"]
    assert "Alert removed>2" in inbox.messages[1].get_body().get_content()
    assert (held_back.exit_code, [problem.code for problem in held_back.problems]) == (3, ["shrunk", "notify"])
    assert "number 1" in status["sites"][0]["problems"][1]["message"]
    assert "s3cret" not in caplog.text + str(held_back) and b"s3cret" not in offline.store_path.read_bytes()


def test_a_failures_message_says_that_the_cookies_have_expired(site, serve, crawl):
    site.routes, hook = {"/": Reply(403)}, serve()
    crawl(cookies="127.0.0.1\tFALSE\t/\tFALSE\t1\tsid\t1", notify=hook.origin.replace("http", "json"), exits=1)
    assert "or have expired" in json.loads(hook.requests[0].body)["message"]
