"""The `sitemapbot` command. Scrapy is imported only by what makes requests."""
