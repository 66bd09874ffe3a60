"""Measures sitemapbot beside its peers. `scripts/benchmark.py` runs it."""
