import pytest

from sitemapbot.errors import OptionsError
from sitemapbot.options import Options
from tests.support.pages import canonical

SITE = "https://example.com"


def sitemap(*urls):
    return "<urlset>" + "".join(f"<url><loc>\n{url}</loc></url>" for url in urls) + "</urlset>"


def options_for(root, files, **given):
    for name, text in ({"index.html": "", "a.html": "", "en/index.html": ""} | files).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    return Options.parse({"url": root, **given})


@pytest.mark.parametrize(
    ("files", "home", "stated_by"),
    [
        ({"index.html": f"<link data-rh=true rel=canonical href={SITE} />"}, "/", "canonicals"),
        ({"index.html": canonical(f"{SITE}/docs"), "a.html": canonical(f"{SITE}/docs/a")}, "/docs/", "canonicals"),
        ({"index.html": canonical(f"{SITE}/en/"), "en/index.html": canonical(f"{SITE}/en/")}, "/", "canonicals"),
        ({"index.html": canonical(SITE), "a.html": canonical("https://other.example/guest-post")}, "/", "canonicals"),
        ({"sitemap.xml": sitemap(f"{SITE}/p/no-file/", f"{SITE}/p/a", f"{SITE}/p/en/")}, "/p/", "sitemap"),
        ({"sitemap-index.xml": sitemap(f"{SITE}/p/sitemap-0.xml"), "sitemap-0.xml": ""}, "/p/", "sitemap"),
        ({"index.html": canonical(SITE), "sitemap.xml": sitemap(f"{SITE}/a")}, "/", "canonicals and sitemap"),
    ],
)
def test_the_folder_states_where_it_is_served(tmp_path, files, home, stated_by):
    options = options_for(tmp_path, files)
    assert (options.url, options.public_url, options.url_stated_by) == (SITE + home, SITE, stated_by)
    assert options_for(tmp_path, files, public_url="staging.example").url == "https://staging.example/"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"index.html": canonical("/")}, "No canonical or sitemap"),
        ({"en/index.html": canonical("https://other.example/en/")}, "No canonical or sitemap"),
        ({"index.html": canonical(SITE), "sitemap.xml": sitemap("https://old.example/")}, f"both {SITE}/ and .*old"),
        ({"index.html": canonical(f"{SITE}/v1/"), "a.html": canonical(f"{SITE}/v2/a")}, "both .*/v1/ and .*/v2/a"),
        ({"sitemap.xml": sitemap("http://localhost:1313/")}, "a preview at http://localhost:1313/"),
    ],
)
def test_otherwise_it_is_asked_for(tmp_path, files, message):
    with pytest.raises(OptionsError, match=f"as in public_url=.*{message}"):
        options_for(tmp_path, files)
