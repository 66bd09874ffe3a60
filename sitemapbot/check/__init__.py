"""Audits a sitemap, whoever wrote it."""
