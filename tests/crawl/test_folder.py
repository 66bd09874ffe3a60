import os
import random
from pathlib import Path

import pytest

from sitemapbot.crawl.built_files import Folder, own_files
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from sitemapbot.urls.addresses import Site
from sitemapbot.web.requests import options_from

ORIGIN = "https://example.com"


def build(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))
    return Folder(root, f"{ORIGIN}/")


@pytest.fixture
def public(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(tmp_path, "public/index.html", "example.com/index.html", "intranet/sitemap.xml", "secret.html")
    return tmp_path / "public"


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("/", "index.html"),
        ("/about?a=/b", "about.html"),
        ("/about/", None),
        ("/About.html", None),
        ("/about.html/", None),
        ("/both", "both.html"),
        ("/both/", "both/index.html"),
        ("/old", "old/index.htm"),
        ("/old/", "old/index.htm"),
        ("/img/", None),
        ("/img", None),
        ("/v1.2", "v1.2.html"),
        ("/latest/", "old/index.htm"),
        *((address, None) for address in "/out.html /up/secret.html /up/public/ /loop /pipe.html /a%00".split()),
        *((f"/{dots}secret.html", None) for dots in "../ %2E%2E/ ..%2F old/..%2F..%2F ..%5C".split()),
    ],
)
def test_which_file_answers(public, address, name):
    folder = build(public, "about.html", "both.html", "both/index.html", "old/index.htm", "img/a.png", "v1.2.html")
    for link, target in {"latest": "old", "out.html": "../secret.html", "up": "..", "loop": "loop"}.items():
        (public / link).symlink_to(target)
    os.mkfifo(public / "pipe.html")
    assert folder.find(address) == (name and public / name)


def test_any_name_is_found_at_its_address_and_that_is_spelt_as_links_are(public):
    dice, pieces = random.Random(1), [*"aZ %#?&+'()[]~;=@\\é日😀", "%41", os.fsdecode(b"\xff")]
    names = {"/".join("".join(dice.choices(pieces, k=4)) for _ in range(2)) + ".html" for _ in range(100)}
    folder = build(public, *names)
    addresses = [address for address, _ in folder.pages_but({public / "index.html"})]
    assert set(map(folder.find, addresses)) == {public / name for name in names}
    assert list(map(Site(ORIGIN).address, addresses)) == addresses


def test_error_pages_and_other_files_that_are_no_pages(public):
    errors = ["404.html", "de/404/index.html", "500.en.html", "50x.html", "200.html", "_not-found.html"]
    pages = ["2024/index.html", "1.html", "comic/399.html", "comic/404.html", "404-explained.html", "api/Error.html"]
    folder = build(public, *errors, *pages, ".git/a.html", "google0123456789abcdef.html")
    found = {folder.find(address): refusal and refusal[0] for address, refusal in folder.pages_but(set())}
    expected = dict.fromkeys(errors, "error_page") | dict.fromkeys([*pages, "index.html"])
    assert found == {public / name: why for name, why in (expected | {"google0123456789abcdef.html": "empty"}).items()}


def test_a_fragment_is_no_page_where_the_start_page_is_whole(public):
    (public / "nav.html").write_text("<header><a href=/>Home</a></header>")
    (public / "wide.html").write_text("<title>Wide</title>", encoding="utf-16")
    for start, refused in {"<p>Hello": set(), "<!DOCTYPE html>\n<p>Hello": {"/nav.html"}}.items():
        (public / "index.html").write_text(start)
        assert {address for address, refusal in build(public).pages_but(set()) if refusal} == refused


def test_a_sections_file_that_the_run_will_write_is_its_own(public):
    options = Options.parse({"url": public, "public_url": ORIGIN, "sections": "blog=/blog/"})
    assert own_files(build(public), options) == {"/sitemap.xml", "/sitemap-blog.xml", "/sitemap-1.xml"}


def test_an_html_sitemap_that_an_earlier_run_left_is_our_own_and_the_sites_is_not(public):
    options = Options.parse({"url": public, "public_url": ORIGIN})
    for html, own in {"<!-- One part of a sitemap written by sitemapbot. -->\n": True, "<p>Theirs": False}.items():
        (public / "sitemap.html").write_text(html)
        assert ("/sitemap.html" in own_files(build(public), options)) == own


@pytest.mark.parametrize("typed", ["./public", "public", "public/", " ./public/../public ", Path("public")])
def test_a_folder_as_people_type_it(public, typed):
    options = Options.parse({"url": typed, "public_url": "example.com/docs"})
    assert (options.folder, options.url, options.public_url) == (public, f"{ORIGIN}/docs/", ORIGIN)
    assert Options.parse(options.model_dump(exclude_unset=True)) == options


@pytest.mark.parametrize("host", ["example.com", "example.com/", "intranet", "https://public"])
def test_an_address_stays_an_address(public, host):
    assert Options.parse({"url": host, "public_url": ORIGIN}).folder is None


def test_in_a_config_it_is_relative_to_the_file(public, monkeypatch):
    (config := public.parent / "site.toml").write_text('url = "public"\npublic_url = "example.com"')
    monkeypatch.chdir("/")
    assert Options.parse({"config": config}).folder == public


@pytest.mark.parametrize(
    ("url", "public_url", "message"),
    [
        ("./dist", ORIGIN, "Cannot read the folder .*dist: No such file"),
        ("./secret.html", ORIGIN, "Not a directory"),
        ("public/index.html", ORIGIN, "Not a directory"),
        (".", ORIGIN, "has no index.html"),
        ("public", "", "where it is served, as in public_url="),
        ("public", "./public", "Bad value for public_url"),
    ],
)
def test_a_mistake_is_named(public, url, public_url, message):
    with pytest.raises(OptionsError, match=message):
        Options.parse({"url": url, "public_url": public_url})


def test_a_huge_redirects_file_is_refused(public):
    (public / "_redirects").write_bytes(b"#" * (10 * 2**20 + 1))
    with pytest.raises(OptionsError, match=r"_redirects .* at most 10 MiB"):
        Options.parse({"url": public, "public_url": ORIGIN})


def test_the_web_api_cannot_name_a_folder(public):
    for url in ("./public", str(public), f" {public}", public.as_uri(), "./none"):
        with pytest.raises(OptionsError, match="Bad value for url: must"):
            options_from({"url": url, "public_url": ORIGIN}, 10)
    options = options_from({"url": "public", "public_url": ORIGIN}, 10)
    assert (options.url, options.folder) == ("https://public/", None)
