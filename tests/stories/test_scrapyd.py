"""Someone runs their crawls on Scrapyd."""

import subprocess

import pytest

from tests.support.host_project import HostProject
from tests.support.manual import example
from tests.support.pages import Reply, numbered, page
from tests.support.scrapyd import PROJECT_FILES, Scrapyd
from tests.support.sitemaps import read_sitemap


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    with Scrapyd(tmp_path_factory.mktemp("scrapyd")) as daemon:
        daemon.clone = daemon.deploy()
        yield daemon


def folder_of(scrapyd, site):
    return scrapyd.folder / f"127.0.0.1_{site.server_port}"


def test_two_sites_at_once_with_one_cancelled_and_resumed_and_jobs_that_end_badly(scrapyd, serve):
    quick, slow, killed = serve(), serve(), serve()
    quick.routes = {"/": page("/a", "/b"), "/a": page(), "/b": page()}
    slow.routes = {"/": page(*numbered(150)), "/p/*": page(delay=0.5)}
    killed.routes = {"/": page(delay=60)}
    slow_job = scrapyd.schedule(url=slow.origin, concurrency=2)
    quick_job = scrapyd.schedule(url=quick.origin, formats="xml html", exclude="/b", setting=["USER_AGENT=mine"])

    result = scrapyd.result(quick_job)
    assert (result["outcome"], result["listed"], result["left_out"]) == ("published", 2, {"excluded": 1})
    assert set(read_sitemap(folder_of(scrapyd, quick) / "sitemap.xml")) == {f"{quick.origin}/", f"{quick.origin}/a"}
    assert f"{quick.origin}/a" in (folder_of(scrapyd, quick) / "sitemap.html").read_text()  # a template in the egg
    assert {request.headers["User-Agent"] for request in quick.requests} == {"mine"}
    log = scrapyd.log(quick_job)
    assert "[scrapy.statscollectors] INFO: Dumping Scrapy stats" in log and "'sitemap/outcome': 'published'" in log
    assert "'sitemap/left_out/excluded': 1" in log and "[scrapy.extensions.logstats] INFO: Crawled" in log

    scrapyd.wait(lambda: len(slow.requests) > 6)
    scrapyd.cancel(slow_job)
    assert scrapyd.result(slow_job)["outcome"] == "interrupted"
    assert "Traceback" not in scrapyd.log(slow_job) and not (folder_of(scrapyd, slow) / "sitemap.xml").exists()

    slow.routes["/p/*"] = page()
    assert scrapyd.result(scrapyd.schedule(url=slow.origin))["outcome"] == "published"
    assert len(read_sitemap(folder_of(scrapyd, slow) / "sitemap.xml")) == 151
    assert sorted(path for path in slow.paths if path.startswith("/p/")) == sorted(numbered(150))

    bad_job, killed_job = scrapyd.schedule(url=quick.origin, max_page=3), scrapyd.schedule(url=killed.origin)
    result = scrapyd.result(bad_job)
    assert (result["outcome"], result["exit_code"]) == ("bad_options", 2) and "max_pages" in result["error"]
    scrapyd.wait(lambda: killed.requests)
    scrapyd.cancel(killed_job, signal="KILL")
    assert scrapyd.result(killed_job) == {"outcome": "unfinished", "exit_code": None}

    # Deploying has left nothing in the clone that git would show.
    subprocess.run(["git", "init", "--quiet"], cwd=scrapyd.clone, check=True)
    shown = subprocess.check_output(["git", "status", "--porcelain"], cwd=scrapyd.clone, text=True).split()[1::2]
    assert set(shown) == {"sitemapbot/", *PROJECT_FILES}


def test_a_project_of_ones_own_on_a_second_daemon_joins_the_run_and_outlives_a_cancel(
    scrapyd, site, postgres, tmp_path
):
    both_have_begun = Reply(404, held_until=lambda: site.paths.count("/robots.txt") > 1)
    site.routes = {"/": page(*numbered(200)), "/p/*": page(delay=0.5), "/robots.txt": both_have_begun}
    site.routes["/p/200"] = page(title="Sold out")
    project = HostProject(tmp_path / "project")
    project.add("spiders/catalogue.py", example("scrapy.md", "class Catalogue", site.origin))
    with Scrapyd(tmp_path / "second", has_sitemapbot=True) as second:
        second.deploy(project.folder)
        job = {"state": postgres.url, "output": tmp_path / "sitemap.xml", "timeout": 120, "delay": 0, "concurrency": 8}
        leader = scrapyd.schedule(url=site.origin, **job)
        scrapyd.wait(lambda: site.requests)
        follower = second.schedule("catalogue", **job)
        second.wait(lambda: site.paths.count("/") == 2 and "/p/1" in site.paths)
        scrapyd.cancel(leader)
        assert scrapyd.result(leader)["outcome"] == "interrupted"
        site.routes["/p/*"] = page()
        result = second.result(follower, spider="catalogue")
    assert (result["listed"], result["left_out"], len(read_sitemap(job["output"]))) == (200, {"dropped": 1}, 200)
    assert sorted(path for path in site.paths if path.startswith("/p/")) == sorted(numbered(200))
