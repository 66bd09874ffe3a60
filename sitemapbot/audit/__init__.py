"""Judges a sitemap, whoever wrote it."""
