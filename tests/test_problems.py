"""Errors and warnings reach a program as values.

The tests of the Python API and the web API check theirs, and `stories/test_failures.py` the code of each failure.
"""

import json
import re

from click.testing import CliRunner

from sitemapbot.cli.main import main
from sitemapbot.errors import Code
from tests.support.crawls import ROOT
from tests.support.pages import Reply, numbered, page, robots
from tests.support.sitemaps import sitemap_of


def without_messages(problems):
    assert all(problem["message"] for problem in problems)
    return [{key: value for key, value in problem.items() if key != "message"} for problem in problems]


def test_the_manual_has_one_row_for_each_code():
    table = (ROOT / "docs/problems.md").read_text(encoding="utf-8").partition("## Codes")[2]
    assert sorted(re.findall(r"^\| `(\w+)` \|", table, re.M)) == sorted(Code)


def test_a_failure(site, sitemapbot):
    site.routes = {"/": Reply(401)}
    finished = sitemapbot("crawl", site.origin, "--json", exits=1)
    result = json.loads(finished.stdout)
    error = result["error"]
    problem = {"code": "start_page", "level": "error", "message": error, "option": "auth", "url": f"{site.origin}/"}
    assert result == {"outcome": "failed", "exit_code": 1, "error": error, "problems": [problem]}
    assert finished.log == f"Error: {error} [start_page]\n"


def test_several_bad_options():
    ran = CliRunner().invoke(main, ["crawl", "example.invalid", "--json", "--max-pages=many", "--delay=-1"])
    result = json.loads(ran.stdout)
    assert (ran.exit_code, result["outcome"]) == (2, "bad_options")
    assert without_messages(result["problems"]) == [
        {"code": "bad_option", "level": "error", "option": option} for option in ("max_pages", "delay")
    ]
    messages = [problem["message"] for problem in result["problems"]]
    assert result["error"] == " ".join(messages)
    assert ran.stderr.splitlines() == [f"Error: {message} [bad_option]" for message in messages]


def test_warnings_about_the_sitemap_and_from_the_way_there(site, sitemapbot):
    site.routes = {"/": page()}
    finished = sitemapbot("crawl", site.origin, "--json", "--from-sitemap", "--content=#none")
    result = json.loads(finished.stdout)
    assert [(problem["code"], problem["level"], problem["option"]) for problem in result["problems"]] == [
        ("selector_missed", "warning", "content"),
        ("unreadable_sitemap", "warning", "from_sitemap"),
    ]
    assert result["warnings"] == [result["problems"][0]["message"]] and "error" not in result
    assert all(f"Warning: {p['message']} [{p['code']}]\n" in finished.log for p in result["problems"])


def test_the_result_file_has_the_error_before_an_earlier_warning(site, crawl, tmp_path):
    site.routes = {"/": page(*numbered(5)), "/p/*": page()}
    log = crawl(f"-sSITEMAPBOT_RESULT_FILE={tmp_path}/result.json", from_sitemap=True, unlisted="/", exits=1).log
    result = json.loads((tmp_path / "result.json").read_text())
    assert without_messages(result["problems"]) == [
        {"code": "nothing_listed", "level": "error", "option": "unlisted", "url": f"{site.origin}/"},
        {"code": "unreadable_sitemap", "level": "warning", "option": "from_sitemap"},
    ]
    assert result["error"] == result["problems"][0]["message"]
    assert not crawl.output.exists()
    assert all(f"{p['level'].upper()}: {p['message']} [{p['code']}]\n" in log for p in result["problems"])


def test_advice_is_a_flag_but_the_sites_own_words_stay(site, sitemapbot):
    site.routes = {"/robots.txt": robots("User-agent: *\nDisallow: /a force=true")}
    result = json.loads(sitemapbot("crawl", f"{site.origin}/a%20force=true", "--json", exits=1).stdout)
    assert result["error"] == result["problems"][0]["message"]
    assert "Disallow: /a force=true" in result["error"] and "--force" not in result["error"]
    assert "--no-robots" in result["error"]


def test_check_has_a_code_for_each_finding_and_problems_for_what_stops_it(site, sitemapbot):
    site.routes = {"/robots.txt": robots("User-agent: *\nCrawl-delay: 86400")}
    (sitemapbot.folder / "map.xml").write_text(sitemap_of(site.origin, "/a b"))
    result = json.loads(sitemapbot("check", "map.xml", "--json", exits=1).stdout)
    assert ([finding["code"] for finding in result["findings"]], result["problems"]) == (["bad_entry"], [])

    finished = sitemapbot("check", "map.xml", "--live", "--json", exits=1)
    result = json.loads(finished.stdout)
    assert without_messages(result["problems"]) == [
        {"code": "robots_txt", "level": "error", "option": "robots", "url": f"{site.origin}/robots.txt"}
    ]
    assert (result["errors"], result["warnings"], result["error"]) == (1, 0, result["problems"][0]["message"])
    assert f"Error: {result['error']} [robots_txt]" in finished.log

    result = json.loads(sitemapbot("check", "none.xml", "--json", exits=1).stdout)
    assert result["problems"] == [{"code": "unreadable_sitemap", "level": "error", "message": result["error"]}]
