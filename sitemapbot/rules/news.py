"""What makes a page a news article: the date on which it was published."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from sitemapbot.rules.dates import Clock, w3c
from sitemapbot.rules.extras import Article
from sitemapbot.rules.text import one_line

NEWS_FOR = timedelta(days=2)

_ARTICLE = re.compile(r"Article|BlogPosting")


def _language(tag: str) -> str | None:
    language, _, rest = tag.strip().lower().replace("_", "-").partition("-")
    if language == "zh":
        return "zh-tw" if re.search("hant|tw|hk|mo", rest) else "zh-cn"
    return language if re.fullmatch("[a-z]{2,3}", language) else None


def page_article(
    entities: Iterable[dict[str, Any]], meta: Mapping[str, str], title: str, language: str, clock: Clock
) -> Article | None:
    """Its language is empty if the page names none."""
    articles = [entity for entity in entities if _ARTICLE.search(str(entity.get("@type")))]
    # Several are the entries of a list.
    stated = {key: value for key, value in articles[0].items() if isinstance(value, str)} if len(articles) == 1 else {}
    date = clock.past(stated.get("datePublished")) or clock.past(meta.get("article:published_time"))
    headline = one_line(stated.get("headline") or meta.get("og:title") or title, 500)
    if not (date and headline):
        return None
    tags = (stated.get("inLanguage", ""), language, meta.get("og:locale", ""))
    return {"language": next(filter(None, map(_language, tags)), ""), "publication_date": date, "title": headline}


def is_recent(article: Article, now: datetime) -> bool:
    date = article["publication_date"]
    return date >= w3c(now - NEWS_FOR)[: len(date)]
