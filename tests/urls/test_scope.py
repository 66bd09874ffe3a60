import pytest

from sitemapbot.options import Options
from sitemapbot.urls.addresses import Site
from sitemapbot.urls.robots_txt import Robots
from sitemapbot.urls.scope import Scope

ORIGIN = "https://example.com"


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("https://other.example/", "offsite"),
        ("/" + "a" * (2046 - len(ORIGIN)), None),
        ("/" + "a" * (2047 - len(ORIGIN)), "too_long"),
        ("/admin/x", "excluded"),
        ("/private", "robots"),
        ("/logout", "logout"),
        ("/users/sign_out?all", "logout"),
        ("/wp-login.php?action=logout&_wpnonce=1", "logout"),
        ("/Account/LogOff.aspx", "logout"),
        ("/index.php?title=Special:UserLogout", "logout"),
        ("/blog/how-to-logout", None),
        ("/my-account/customer-logout/", "logout"),
        ("/LogoutServlet", "logout"),
        ("/index.php?action=delete&id=5", "may_act"),
        ("/cancellation-policy", None),
        ("/icons/delete.js", None),
        ("/a.PNG?v=1", "asset"),
        ("/a.tar.gz", "asset"),
        ("/wiki/File:Map.png", None),
        ("/view?file=a.png", None),
        ("/png", None),
        ("/a.pdf", None),
    ],
)
def test_refusal(address, reason):
    options = Options.parse({"url": ORIGIN, "exclude": "/admin/", "cookies": "id=1"})
    refusal = Scope(Site(ORIGIN), Robots("User-agent: *\nDisallow: /private"), options).refusal(address)
    assert (refusal and refusal[0]) == reason
