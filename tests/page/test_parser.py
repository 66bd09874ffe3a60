"""Markup that costs an HTML parser more than its length."""

import resource
import sys

import pytest

from sitemapbot.reasons import Reason
from tests.support.pages import Reply, page


def each(pattern, count):
    return "".join(map(pattern.format, range(count)))


def verdict_on(offline, html):
    offline.routes = {"/": page("/odd"), "/odd": Reply(body=f"<body><a href=/next>Next</a>{html}"), "/next": page()}
    offline.crawl()
    assert ("/next" in offline.listed) == ("/odd" in offline.listed)
    return offline.reasons.get("/odd")


GREEDY = {
    "formatting that each paragraph reopens": each('<p><font color="#{:06}">x', 2500),
    "the same in noscript": "<noscript>href" + each('<p><font color="#{:06}">x', 2500),
    "a long link that each paragraph reopens": f"<p><a href={'x' * 100_000}>" + "<p>x" * 8000,
    "text between cells": "<table>" + ("a" * 50 + "<td>b</td>") * 7000,
}
SLOW = {
    "end tags that match nothing": "<span>" * 30_000 + "</x>" * 30_000,
    "attributes": "<p " + each("a{} ", 30_000) + ">",
    "attributes of the body": each("<body a{}>", 30_000),
    "streamed parts": each("<template id=B:{}></template>", 3000) + each("<br id=S:{}>", 1000),
}
ONLY_LARGE = {
    "options": "<select>" + "<option selected>x" * 30_000,
    "cells left open": "<table>" + "<tr><td><span>1<td><font size=1>2" * 8000,
    "a drawing": "<svg>" + "<path d='M0 0'/>" * 30_000,
    "tags in a script": "<script>" + "'<span>'," * 30_000 + "</script>",
    "an inline image": f"<img src='data:image/png;base64,{'AAA/' * 30_000}'>",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap it")
@pytest.mark.parametrize("name", GREEDY)
def test_a_page_that_would_fill_the_memory_is_refused(offline, name, monkeypatch):
    monkeypatch.setattr("sitemapbot.memory._process_is_ours", True)
    limit = resource.getrlimit(resource.RLIMIT_DATA)
    assert verdict_on(offline, GREEDY[name]) == Reason.TOO_LARGE
    assert resource.getrlimit(resource.RLIMIT_DATA) == limit


@pytest.mark.parametrize("name", SLOW)
def test_a_page_that_would_take_too_long_is_refused(offline, name):
    assert verdict_on(offline, SLOW[name]) == Reason.TOO_LARGE


@pytest.mark.parametrize("name", ONLY_LARGE)
def test_a_page_that_is_only_large_is_read(offline, name):
    assert verdict_on(offline, ONLY_LARGE[name]) is None
