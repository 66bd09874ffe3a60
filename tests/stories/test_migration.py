"""Someone checks a table of redirects."""

import csv

from click.testing import CliRunner
from openpyxl import Workbook

from sitemapbot.cli.main import main
from tests.support.manual import example, run_example
from tests.support.pages import Reply, numbered, page, redirect, robots


def result(sitemapbot):
    with (sitemapbot.folder / "result.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_manuals_example(site, sitemapbot):
    site.routes = {"/about/": page(), "/shop/": page(), "/shop.php": redirect("/shop/", 302)}
    site.routes |= dict.fromkeys(["/about.html", "/news.php"], redirect("/about/"))
    (sitemapbot.folder / "plan.csv").write_text(example("check.md", "Old URL", site.origin))
    run_example(sitemapbot, example("check.md", "check plan.csv", site.origin), 1)
    assert [row["level"] for row in result(sitemapbot)] == ["ok", "error", "error"]


def test_a_move_to_another_host(site, serve, sitemapbot):
    new = serve(host="127.0.0.2")
    to = new.origin
    new.routes = {"/": page(), "/n/*": page(), "/on": redirect("/n/1"), "/back": redirect(f"{site.origin}/loop")}
    new.routes |= {"/robots.txt": robots("User-agent: *\nDisallow: /n/private")}
    new.routes |= {"/a.png": Reply(body="PNG", headers={"Content-Type": "image/png"})}
    plan = [
        ("/slow", Reply(301, headers={"Location": f"{to}/n/1"}, delay=0.2), f"{to}/n/1", "ok", "", "1"),
        ("/x?utm_source=a", redirect(f"{to}/n/2?utm_source=a"), "/n/2", "ok", "", "1"),
        ("/stays", page(), "", "ok", "", "0"),
        ("/old.png", redirect(f"{to}/a.png"), "", "ok", "", "1"),
        ("/dropped", Reply(410), "410", "ok", "", "0"),
        ("/start", redirect(f"{to}/"), "/", "ok", "", "1"),
        ("/lazy", redirect(f"{to}/"), "", "warning", "home", "1"),
        ("/chain", redirect(f"{to}/on"), "/n/1", "warning", "chain", "2"),
        ("/outdated", redirect(f"{to}/on"), "/on", "warning", "wrong_target chain", "2"),
        ("/note", page(), "=cmd()", "warning", "bad_row", "0"),
        ("/wrong", redirect(f"{to}/n/3"), f"{site.origin}/n/3", "error", "wrong_target", "1"),
        ("/forgotten", page(), "/n/4", "error", "wrong_target", "0"),
        ("/both", redirect(f"{to}/n/5", 307), "/n/6", "error", "temporary wrong_target", "1"),
        ("/loop", redirect(f"{to}/back"), "/n/1", "error", "loop", "2"),
        ("/dead", redirect(f"{to}/gone"), "/gone", "error", "dead_end", "1"),
        ("/barred", redirect(f"{to}/n/private"), "", "error", "dead_end", "1"),
        *((old, redirect(f"{to}/n/all?utm_id={old}"), "/n/all", "warning", "many_to_one", "1") for old in numbered(5)),
        ("/jo", redirect(f"{to}/n/%7ejo"), "/n/~jo", "ok", "", "1"),
        *[("/again", redirect(f"{to}/n/7"), "", "ok", "", "1")] * 5,
    ]
    site.routes = {old: route for old, route, *_ in plan}
    text = "\r\n".join(["Alt\tNeu", *(f"{site.origin}{old}\t{planned}" for old, _, planned, *_ in plan)])
    (sitemapbot.folder / "plan.txt").write_text(text, encoding="utf-16")
    sitemapbot("check", "plan.txt", "--live", "-o", "result.csv", "--auth", "user:password", exits=1)
    rows = result(sitemapbot)
    found = [(row["url"].removeprefix(site.origin), row["level"], row["faults"], row["hops"]) for row in rows]
    assert found == [(old, *expected) for old, _, _, *expected in plan]
    assert (rows[7]["final_url"], rows[7]["status"], rows[9]["expected"]) == (f"{to}/n/1", "200", "'=cmd()")
    assert all(request.headers["Authorization"] for request in site.requests)
    assert not any(request.headers["Authorization"] for request in new.requests)
    assert "/n/private" not in new.paths


def test_www_is_a_hop_and_a_broken_host_ends_only_its_rows(site, sitemapbot):
    """The loopback site is a proxy for all three hosts."""
    bare, www, broken = "http://example.test", "http://www.example.test", "http://broken.test"
    site.routes = {
        f"{bare}/*": lambda request: redirect(request.path.replace(bare, www)),
        f"{www}/a": redirect("/b"),
        f"{www}/b": page(),
        f"{www}/c": redirect(f"{broken}/c"),
        f"{broken}/*": Reply(500),
    }
    (sitemapbot.folder / "old.csv").write_text(f"{bare}/b\n{bare}/a\n{www}/c\n")
    sitemapbot("check", "old.csv", "--live", "-o", "result.csv", exits=1, env={"http_proxy": site.origin})
    found = [(row["faults"], row["hops"], row["final_url"]) for row in result(sitemapbot)]
    assert found == [("", "1", f"{www}/b"), ("chain", "2", f"{www}/b"), ("dead_end", "1", f"{broken}/c")]


def test_on_staging_with_the_columns_the_other_way_round(site, serve, sitemapbot):
    public = serve(host="127.0.0.2")
    site.routes = {"/old": redirect(f"{public.origin}/new"), "/new": page()}
    (sitemapbot.folder / "plan.csv").write_text(f"{public.origin}/new,/old\n")
    command = ("check", "plan.csv", "--live", "--against", site.origin, "-o", "result.csv")
    assert "give --columns B,A" in sitemapbot(*command, exits=2).log
    sitemapbot(*command, "--columns", "B,A")
    assert [(row["level"], row["final_url"]) for row in result(sitemapbot)] == [("ok", f"{site.origin}/new")]
    (book := Workbook()).active.append(["New URL", "Old URL"])
    book.active.append([f"{public.origin}/new", "/old"])
    book.save(sitemapbot.folder / "plan.xlsx")
    assert "0 errors and 0 warnings in 1 URL" in sitemapbot("check", "plan.xlsx", *command[2:], "--sheet=sheet").stdout
    assert public.paths == []


def test_mistakes_are_named_before_any_request(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.csv").write_text("/a,/b")
    (tmp_path / "map.xml").write_text("<urlset/>")
    for arguments, message in {
        "plan.csv": "add --live",
        "plan.csv --live -o ./plan.csv": "would replace",
        "plan.csv --live -o no/result.csv": "Cannot write",
        "plan.csv --live -o result.xlsx": "must end in .csv",
        "map.xml --live -o result.csv": "-o is for a table",
    }.items():
        ran = CliRunner().invoke(main, ["check", *arguments.split()])
        assert (ran.exit_code, message in ran.stderr) == (2, True), ran.stderr
