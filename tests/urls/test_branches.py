import pytest

from sitemapbot.urls.branches import branches
from tests.support.pages import numbered


@pytest.mark.parametrize(
    ("pages", "folders", "trunk"),
    [
        ([], {}, "/"),
        (["/"], {"/blog/": 5, "/shop/": 5}, "/"),
        (["/", "/en/"], {"/en/blog/": 2, "/en/shop/": 2}, "/en/"),
        (["/", "/privacy", "/terms"], {"/en/blog/": 20, "/en/shop/": 20}, "/en/"),
        (["/en/about"], {"/en/blog/": 100}, "/en/"),
        (["/"], {"/en/": 30, "/en/blog/": 10}, "/en/"),
        (["/", "/privacy", "/terms"], {"/pt-BR/": 30, "/pt-BR/blog/": 10}, "/pt-BR/"),
        ([], {"/site/en/blog/": 5, "/site/en/shop/": 5}, "/site/en/"),
        (["/"], {"/en/blog/": 500, "/en/shop/": 500, "/de/blog/": 12}, "/"),
        (["/"], {"/blog/2024/": 30, "/blog/2025/": 30}, "/"),
        (["/", "/about", "/blog/"], {"/blog/": 200, "/blog/tag/": 20}, "/"),
        (["/"], {"/en/item?id=": 20, "/en/blog/?p=": 20}, "/en/"),
        (["//"], {"//a/": 3}, "/"),
    ],
)
def test_the_trunk(pages, folders, trunk):
    addresses = [*pages, *(address for folder, count in folders.items() for address in numbered(count, folder))]
    assert branches(addresses).trunk == trunk


def test_each_address_has_its_branch():
    tree = branches([f"/en/{folder}/{slug}/" for folder in ("blog", "shop") for slug in "abc"])
    assert tree.sizes == {"/en/blog/": 3, "/en/shop/": 3}
    assert {tree.of(address) for address in ("/en/blog", "/en/blog?to=/a", "/en/blog/a/b")} == {"/en/blog/"}
    assert [tree.of(address) for address in ("/", "/en", "/en/?a", "/english/a")] == ["", "", "", "/english/"]
