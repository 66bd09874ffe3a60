"""What makes a page a news article: the date on which it was published."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from html import unescape
from typing import Any, TypedDict

from sitemapbot.page.dates import EARLIEST_ZONE, as_w3c, w3c
from sitemapbot.page.languages import LANGUAGES
from sitemapbot.page.markup import names_the_page
from sitemapbot.text import one_line

NEWS_FOR = timedelta(days=2)

_ARTICLE = re.compile(r"Article|BlogPosting")


class Article(TypedDict):
    language: str
    publication_date: str
    title: str


def _language(tag: str) -> str | None:
    language, _, rest = tag.strip().lower().replace("_", "-").partition("-")
    if language == "zh":
        return "zh-tw" if re.search("hant|tw|hk|mo", rest) else "zh-cn"
    return language if language in LANGUAGES or re.fullmatch("[a-z]{3}", language) else None


def page_article(
    entities: Iterable[dict[str, Any]], meta: Mapping[str, str], title: str, language: str, url: str
) -> Article | None:
    """Its language is empty if the page names none."""
    articles = [e for e in entities if _ARTICLE.search(str(e.get("@type"))) and names_the_page(e, url) is not False]
    articles = [article for article in articles if names_the_page(article, url)] or articles
    # A theme and a plug-in may both describe one article. Several headlines are the entries of a list.
    is_one = len({str(article.get("headline")) for article in articles}) == 1
    stated = {key: text for a in reversed(articles) for key, text in a.items() if is_one and isinstance(text, str)}
    date = as_w3c(stated.get("datePublished")) or as_w3c(meta.get("article:published_time"))
    headline = one_line(unescape(stated.get("headline", "")) or meta.get("og:title") or title, 500)
    if not (date and headline):
        return None
    tags = (stated.get("inLanguage", ""), language, meta.get("og:locale", ""))
    return {"language": next(filter(None, map(_language, tags)), ""), "publication_date": date, "title": headline}


def is_recent(article: Article, now: datetime) -> bool:
    date = article["publication_date"]
    latest = now if "T" in date else now + EARLIEST_ZONE
    return w3c(now - NEWS_FOR)[: len(date)] <= date <= w3c(latest)
