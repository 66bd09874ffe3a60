import pytest

from tests.support.evidence import atom, dated_sitemap, feed_link
from tests.support.pages import Reply, page


@pytest.mark.parametrize("workers", [1, 2])
def test_dates_come_from_other_files_and_one_that_fails_does_no_harm(site, crawl, workers):
    site.routes = {
        "/": page("/a", "/b", head="".join(map(feed_link, ["/broken", "/feed", "/huge"]))),
        "/a": page(),
        "/b": page(),
        "/broken": Reply(500),
        "/feed": atom({"/a": "2022-05-01T09:00:00Z"}),
        "/huge": Reply(body=b" " * 11 * 2**20),
        "/sitemap.xml": dated_sitemap({f"{site.origin}/b": "2020-01-02"}),
    }
    log = crawl(workers=workers, auth="user:secret", list_private=True).log
    assert crawl.dates == {"/": None, "/a": "2022-05-01", "/b": "2020-01-02"}
    assert site.paths.count("/broken") == 1 and "ERROR" not in log
    assert all(request.headers["Authorization"] for request in site.requests)
