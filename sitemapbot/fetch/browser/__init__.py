"""Runs scripts in Chromium. Only `browser.py` and `tab.py` import Playwright, once a page needs it."""
