"""The page's wording of problems. `test_page.py` presses the buttons."""

import re

import pytest
from starlette.requests import Request

from sitemapbot.errors import Code, SitemapError, crawl_of, use, warning
from sitemapbot.fetch.browser import chromium
from sitemapbot.fetch.walls import walled
from sitemapbot.launch.job import unexpected
from sitemapbot.options import Options
from sitemapbot.reasons import EXPLANATIONS, Reason, cannot_start, told
from sitemapbot.web import form
from sitemapbot.web.advice import note_for
from sitemapbot.web.policy import Policy, check_token
from sitemapbot.web.requests import options_from

URL = "https://site.test/shop/"
FIELDS = form.fields(100)


def advice(error, url=URL, **options):
    note = note_for(getattr(error, "problem", error), Options(url=url, **options))
    return note.message, {fix.option: fix.value for fix in note.fixes}


@pytest.mark.parametrize("reason", [reason for reason in Reason if reason is not Reason.NOT_FETCHED])
def test_every_way_out_names_only_what_the_page_has(reason):
    message, fixes = advice(cannot_start(URL, reason, ""))
    way_out = message.partition(f"{EXPLANATIONS[reason].meaning}. ")[2]
    assert way_out and not re.search(r"--\w|\w=|\bcommand\b|this machine", way_out)
    named = {name for name in Options.model_fields if "_" in name and name in way_out}
    assert {*named, *fixes} <= set(FIELDS)
    assert set(re.findall("“(.*?)[:”]", way_out)) == {FIELDS[name].label for name in fixes if name != "url"}
    options_from({"url": URL} | {name: value for name, value in fixes.items() if value}, 100)


def test_a_value_that_is_known_gets_a_button_and_an_example_does_not():
    message, fixes = advice(walled(URL, f"{URL}consent"))
    assert "as “Cookies”." in message and message.endswith("use “Always pages: /shop/consent$”.")
    assert list(fixes.values()) == [None, "/shop/consent$"]
    moved = SitemapError("To crawl that one, ", crawl_of("https://b.test/"), code=Code.OTHER_SITE)
    assert advice(moved) == ("To crawl that one, start from https://b.test/", {"url": "https://b.test/"})
    message, fixes = advice(cannot_start(URL, Reason.ROBOTS, "Disallow: /a robots=false"))
    assert "(Disallow: /a robots=false)" in message and fixes == {"robots": "false"}


def test_a_reason_is_told_by_its_meaning():
    failed = warning("2 URLs failed ", told(Reason.SERVER_ERROR, "({})"), code=Code.FAILED_URLS)
    assert failed.to("command").message == "2 URLs failed (server_error)"
    assert advice(failed) == ("2 URLs failed (a server error)", {})


def test_http_is_offered_where_it_may_help():
    for reason in (Reason.CONNECTION, Reason.CERTIFICATE, Reason.TIMEOUT):
        error = cannot_start("https://site.test/robots.txt", reason, "")
        assert advice(error)[1]["url"] == "http://site.test/shop/"
        assert "url" not in advice(error, url="http://site.test/")[1]  # it was redirected to https
    for reason in (Reason.UNKNOWN_HOST, Reason.PRIVATE_ADDRESS, Reason.NOT_FOUND):
        assert advice(cannot_start(URL, reason, ""))[1] == {}


def test_what_only_the_operator_can_mend_is_left_to_them(monkeypatch):
    full = SitemapError("Choose another folder than /srv with ", use("state", "FOLDER"), code=Code.STORE)
    for error in (full, SitemapError("Check output.", code=Code.OUTPUT, option="output"), unexpected(KeyError())):
        assert advice(error) == (
            "Something went wrong on this server. Try again, or ask its operator: its log says why.",
            {},
        )

    monkeypatch.setattr(chromium, "find_spec", lambda _: None)
    with pytest.raises(SitemapError) as missing:
        chromium.find_chromium()
    no_browser = "This server has no browser. Its operator can install one."
    assert advice(missing.value, render="auto") == (no_browser, {"render": "never"})
    message, fixes = advice(warning("Crawl it with ", use("render", "auto"), ".", code=Code.JAVASCRIPT))
    assert message.endswith(no_browser) and not fixes


def test_a_program_too_may_send_spaces_around_the_token():
    request = Request({"type": "http", "headers": [(b"authorization", b"Bearer  a-token ")]})
    check_token(request, Policy(1, 1, 1, token="a-token", allowed_networks=None))
