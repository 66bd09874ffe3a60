"""A message fits the service that it is for."""

import json
from urllib.parse import parse_qs

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.pushover import NotifyPushover
from pydantic import SecretStr

from sitemapbot.errors import Code, Problem
from sitemapbot.publish.notify import notify
from sitemapbot.reports.result import Result
from tests.support.pages import Reply

FAILED = Result(1, problems=[Problem(Code.UNREACHABLE, "error", f"Cause {n} " + "word " * 99) for n in range(5)])


@pytest.mark.parametrize(
    ("plugin", "url", "text_of", "limit"),
    [
        (NotifyDiscord, f"discord://{'1' * 24}/{'t' * 64}", lambda body: json.loads(body)["content"], 2000),
        (NotifyPushover, f"pover://{'u' * 30}@{'t' * 30}", lambda body: parse_qs(body.decode())["message"][0], 1024),
    ],
    ids=["discord", "pushover"],
)
def test_a_long_message_is_cut_to_the_services_limit(site, monkeypatch, plugin, url, text_of, limit):
    monkeypatch.setattr(plugin, "notify_url", f"{site.origin}/hook")
    site.routes = {"/hook*": Reply(200)}
    assert list(notify([SecretStr(url)], "https://example.com/", FAILED)) == []
    (text,) = (text_of(request.body) for request in site.requests)
    assert limit - 100 < len(text) <= limit and "left as it was" in text and "Cause 0" in text
