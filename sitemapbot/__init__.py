"""Crawls a site from outside and writes the sitemap that its owner would have written."""

__version__ = "0.1.0"
