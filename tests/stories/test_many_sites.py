import json
import signal
import socket

from tests.reports.test_diff import menu
from tests.support.crawls import finish, start_command, wait_until
from tests.support.pages import NOINDEX, Reply, numbered, page
from tests.support.server import held

SITE = {"/": menu(*numbered(9)), "/p/*": page()}


def config(folder, top, *tables):
    sites = "".join(f'[[site]]\nurl = "{url}"\n{rest}\n' for url, rest in tables)
    (folder / "sites.toml").write_text(f'state = "state"\noutput = "%(host)s.xml"\n{top}\n{sites}')
    return "--config=sites.toml"


def outcomes(finished):
    return [(site["url"].rstrip("/"), site["outcome"]) for site in json.loads(finished.stdout)["sites"]]


def test_one_command_crawls_them_all_and_one_failure_stops_no_other(serve, sitemapbot):
    flaky, shrinking, hook = serve(), serve(), serve()
    flaky.routes, shrinking.routes, hook.routes = {"/": Reply(404)}, dict(SITE), {"/s3cret": Reply()}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        misfiled = f"http://127.0.0.1:{unused.getsockname()[1]}"
    top = f'fail_on = "removed>1"\nnotify = "{hook.origin.replace("http", "json")}/s3cret"'
    sites = [(flaky.origin, ""), (shrinking.origin, "")]
    flag = config(sitemapbot.folder, top, (misfiled, 'ca_file = "gone.pem"'), *sites)

    first = sitemapbot("crawl", flag, "--jobs=2", "--json", exits=2)
    expected = [(misfiled, "bad_options"), (flaky.origin, "failed"), (shrinking.origin, "published")]
    assert outcomes(first) == outcomes(sitemapbot("status", flag, "--json", exits=1)) == expected
    assert f"Error: {flaky.origin}/: Cannot crawl" in first.log

    flaky.routes = SITE
    shrinking.routes |= dict.fromkeys(numbered(2), page(head=NOINDEX))
    second = sitemapbot("crawl", config(sitemapbot.folder, top, *sites), "--quiet", exits=4)
    *table, cause = second.stdout.splitlines()
    assert cause.startswith("    2 listed pages turned noindex")
    assert [line.split() for line in table] == [
        ["Site", "Outcome", "Pages", "Change", "Problems"],
        [f"{flaky.origin}/", "published", "10", "0"],
        ["!", f"{shrinking.origin}/", "published", "8", "-2", "alert,", "newly_noindex"],
        ["Alert", "removed>1:", "it", "is", "2."],
    ]
    told = {json.loads(request.body)["title"].removeprefix("sitemapbot: ") for request in hook.requests}
    assert len(hook.requests) == 4 and told == {
        f"{misfiled}/ bad options",
        f"{flaky.origin}/ failed",
        f"{flaky.origin}/ recovered",
        f"{shrinking.origin}/ alert",
    }
    assert "dropped   noindex" in sitemapbot("history", f"{shrinking.origin}/p/2", flag).stdout
    assert "s3cret" not in first.log + first.stdout + second.log


def test_a_signal_reaches_the_running_crawls_and_no_other_begins(serve, sitemapbot):
    slow, waiting, is_signalled = serve(), serve(), []
    slow.routes = {"/": menu(*numbered(500)), "/p/*": held(page(delay=0.05), lambda: is_signalled)}
    flag = config(sitemapbot.folder, "concurrency = 1", (slow.origin, ""), (waiting.origin, ""))
    process = start_command("crawl", flag, "--jobs=1", "--json", cwd=sitemapbot.folder, env={})
    wait_until(lambda: "/p/1" in slow.paths, process)
    assert outcomes(sitemapbot("status", "--state=state", "--json")) == [(slow.origin, "running")]
    process.send_signal(signal.SIGTERM)
    is_signalled.append(True)
    finished = finish(process)
    assert (finished.code, waiting.requests) == (130, [])
    assert outcomes(finished) == [(slow.origin, "interrupted"), (waiting.origin, "interrupted")]
    (site,) = json.loads(sitemapbot("status", "--state=state", "--json", exits=1).stdout)["sites"]
    assert (site["outcome"], site["problems"][0]["message"][:22]) == ("interrupted", "Interrupted (shutdown)")
