"""Small folders of the shapes that frameworks build."""

import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.stories.test_folder import ORIGIN, ask, build, dates
from tests.support.pages import canonical, page

FAULTS = "broken_links", "redirects", "canonical_faults", "duplicates", "orphans"


@pytest.fixture
def crawl_folder(sitemapbot):
    def run(files, *flags):
        build(sitemapbot.folder / "build", files)
        log = sitemapbot("crawl", "./build", "--state=state", *flags).log
        report = ask(sitemapbot.folder / "state", "report")
        faults = {name: {row["url"].removeprefix(ORIGIN) for row in report[name]} for name in FAULTS if report[name]}
        return set(dates(sitemapbot.folder / "sitemap.xml")), faults, log

    return run


def test_index_files_whose_canonicals_have_no_slash(crawl_folder, sitemapbot):
    paths = ["/blog", "/blog/first", "/docs/intro", "/fr/", "/blog/archive"]
    files = {
        f"{path.strip('/')}/index.html".lstrip("/"): page(*paths[:4], "/blog/", head=canonical(ORIGIN + path))
        for path in ["/", *paths]
    }
    listed, faults, log = crawl_folder(files | {"404.html": page(head=canonical(f"{ORIGIN}/404.html"))})
    assert (listed, faults) == ({"/", *paths}, {"orphans": {"/blog/archive"}})
    assert f"Took public_url from the folder's canonicals: {ORIGIN}/" in log and "Warning" not in log
    assert sitemapbot("why", "./build/blog/index.html", "--state=state").stdout.split()[0] == f"{ORIGIN}/blog"


def test_under_a_base_path_whose_start_page_has_no_slash(crawl_folder):
    files = {
        "index.html": page("/docs/a", head=canonical(f"{ORIGIN}/docs")),
        "a.html": page("/docs", head=canonical(f"{ORIGIN}/docs/a")),
        "old/one.html": page("two"),
        "old/two.html": page(),
    }
    listed, faults, log = crawl_folder(files)
    assert listed == {"/docs", "/docs/a", "/docs/old/one", "/docs/old/two"}
    assert faults.keys() == {"orphans"} and "Warning" not in log


def test_clean_urls_with_no_canonicals(crawl_folder):
    clean = ["/about", "/team", "/both", "/guide", "/shop", "/photo", "/errors/404", "/go/404"]
    plain = "about team both changelog 404 de/404 errors/403 errors/404 guide/intro intro os.iso".split()
    files = {f"{name}.html": page() for name in (*plain, "shop/index", "legal/index", "go/404/index", "team/index")}
    files |= {
        "index.html": page(*clean, "/both.html", "/photo/", "/index.html", "/404.html", "/de/404"),
        "guide/index.html": page("intro", body='<img src="map.png"><img src="lost.png">'),
        "guide/map.png": "",
        "photo/index.html": "<!doctype html><title>Photo</title><canvas></canvas>",
    }
    listed, faults, _ = crawl_folder(files, f"--public-url={ORIGIN}")
    orphans = {"/changelog", "/legal", "/intro", "/team/", "/os.iso.html"}
    assert listed == {"/", *clean, "/guide/intro", *orphans}
    assert faults == {"orphans": orphans, "broken_links": {"/guide/lost.png"}}


def test_a_site_with_redirects_and_no_start_file(crawl_folder):
    rules = """
        /          /en/  302
        /old/*     /en/:splat
        /dead      /en/none
        /jobs      /pages/jobs.html  200
        /api/*     https://api.example/:splat  200
        /retired   /en/  410
        /app/*     /shell.html  200
        /*         /oops.html  404
    """
    images = '<img src="/api/logo.png"><img src="/app/lost.png">'
    home = page("/old/about", "/dead", "/jobs", "/api/docs", "/retired", "/none", "/app/route", body=images)
    files = {"_redirects": rules, "en/index.html": home, "en/about.html": page(), "pages/jobs.html": page()}
    listed, faults, _ = crawl_folder(files | {"oops.html": page(), "shell.html": page()}, f"--public-url={ORIGIN}")
    assert listed == {"/en/", "/en/about", "/jobs", "/app/route"}
    broken = {"/dead", "/retired", "/none", "/app/lost.png"}
    assert faults == {"redirects": {"/", "/old/about", "/dead"}, "broken_links": broken}


def test_a_respelt_page_keeps_its_date(sitemapbot, postgres, today):
    folder, names = sitemapbot.folder, ["blog/index.html", "shop/index.html", "edited/index.html", "about.html"]
    files = {
        name: page(body=f"<p>{'All about this blog, its shop and the people who run them both. ' * 3}")
        for name in names
    }
    build(folder / "build", files | {"index.html": page("/blog", "/shop", "/edited", "/about")})
    for year, name in enumerate(names, 2020):
        os.utime(folder / "build" / name, (0, datetime(year, 2, 3, 12, tzinfo=UTC).timestamp()))
    command = "crawl", "./build", f"--public-url={ORIGIN}"
    sitemapbot(*command, "--state=state")
    shutil.copy(folder / "sitemap.xml", folder / "deployed.xml")
    kept = {"/blog/": "2020-02-03", "/shop/": "2021-02-03", "/about.html": "2023-02-03"}
    files |= {"index.html": page(*kept, "/edited/"), "edited/index.html": page(body="<p>Quite other words.")}
    build(folder / "build", files)
    sitemapbot(*command, "--state=state")
    assert dates(folder / "sitemap.xml").items() >= (kept | {"/edited/": today}).items()
    sitemapbot(*command, f"--state={postgres.url}", "--previous=deployed.xml")
    assert dates(folder / "sitemap.xml").items() >= kept.items()


APP = """
const views = {
  "/": "<h1>Home</h1><p>Welcome in.</p><a href=/pies/1.5>Pie</a> <a href=/none>None</a> <img src=/lost.png>",
  "/pies/1.5": "<h1>Pie</h1><p>Bake it for an hour, and let it cool.</p>",
};
root.innerHTML = views[location.pathname] || "<h1>Not found</h1>";
"""
SHELL = '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>'


def test_an_apps_shell_answers_for_its_routes(crawl_folder, chromium):
    files = {"index.html": SHELL, "app.js": APP}
    listed, faults, _ = crawl_folder(files, f"--public-url={ORIGIN}", "--render=auto")
    assert (listed, faults) == ({"/", "/pies/1.5"}, {"broken_links": {"/none", "/lost.png"}})


def test_a_start_page_with_text_of_its_own_is_no_shell(crawl_folder, chromium):
    files = {"index.html": page("/none", text="Words of its own. " * 20, body="<script></script>")}
    listed, faults, _ = crawl_folder(files, f"--public-url={ORIGIN}", "--render=auto", "--no-cut-traps")
    assert (listed, faults) == ({"/"}, {"broken_links": {"/none"}})
