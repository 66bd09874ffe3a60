"""Drives one crawl inside Scrapy: alone, or with other processes."""
