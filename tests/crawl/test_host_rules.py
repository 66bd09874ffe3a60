import pytest

from sitemapbot.crawl.built_files import Folder

ORIGIN = "https://example.com"
RULES = """
# Moved
/old        /new
/news/*     /blog/:splat  302  # for now
/news/kept  /never
/:year/:month/p/:slug  /posts/:year-:month/:slug/
/caf%C3%A9  /menu?lang=fr
/thé/       https://tea.example/
/print/*.html  /:splat
/pre*       /post:splat
/here.html  /elsewhere
/forced.html /elsewhere 301!
/slash      /slash/ 301!
/store id=:id /item/:id
/german     /de 302 Language=de
https://www.example.com/* https://example.com/:splat 301!
https://example.com/full https://example.com/short
/gone       /404.html 410
nonsense
"""


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("/old", (301, "/new")),
        ("/old/?a=1", (301, "/new?a=1")),
        ("/news", (302, "/blog/")),
        ("/news/kept", (302, "/blog/kept")),
        ("/news/a%20b/%3F/", (302, "/blog/a%20b/%3F/")),
        ("/2024/05/p/hello", (301, "/posts/2024-05/hello/")),
        ("/caf%C3%A9?a=1", (301, "/menu?lang=fr")),
        ("/th%C3%A9", (301, "https://tea.example/")),
        ("/print/a/b.html", (301, "/a/b")),
        ("/prefix", (301, "/postfix")),
        ("/forced.html", (301, "/elsewhere")),
        ("/slash", (301, "/slash/")),
        ("/full", (301, "/short")),
        ("/gone", (410, "/404.html")),
        *((address, None) for address in "/ /Old /old/x /newsletter /here.html /slash/ /store?id=1 /german".split()),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_what_the_host_does(tmp_path, encoding, newline, address, expected):
    (tmp_path / "_redirects").write_text(RULES, encoding, newline=newline)
    for name in ("here.html", "forced.html"):
        (tmp_path / name).touch()
    action = Folder(tmp_path, f"{ORIGIN}/").action_at(address)
    assert (action and action[:2]) == expected
