"""The files in which a site gives dates."""

import json
from urllib.parse import parse_qs, urlsplit

from tests.support.pages import Reply


def feed_link(href, media_type="application/atom+xml"):
    return f'<link rel="alternate" type="{media_type}" href="{href}">'


def atom(dates):
    entries = "".join(f'<entry><link href="{href}"/><updated>{date}</updated></entry>' for href, date in dates.items())
    body = f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'
    return Reply(body=body, headers={"Content-Type": "application/atom+xml"})


def dated_sitemap(dates):
    entries = "".join(f"<url><loc>{loc}</loc><lastmod>{date}</lastmod></url>" for loc, date in dates.items())
    return Reply(body=f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>')


def day(number):
    """Different for each number up to 336."""
    return f"2021-{number // 28 % 12 + 1:02}-{number % 28 + 1:02}"


def wordpress_list(request):
    query = parse_qs(urlsplit(request.path).query)
    ids = list(map(int, query["include"][0].split(",")))[: min(100, int(query["per_page"][0]))]
    return Reply(body=json.dumps([{"id": post, "modified_gmt": f"{day(post)}T09:00:00"} for post in ids]))
