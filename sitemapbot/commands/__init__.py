"""Replacements for Scrapy commands."""
