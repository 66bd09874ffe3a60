"""Scrapy's own start and stop, with its default settings."""

from scrapy import Spider


class EmptySpider(Spider):
    name = "empty"
