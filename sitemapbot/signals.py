"""Scrapy signals of our own."""

sitemap_finished = object()
"""Sent once, while the spider closes, with `result` and `spider`."""
