"""Sitemap files: writing them, and reading the ones that they replace."""
