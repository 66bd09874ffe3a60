"""One run, from the first URL to the published file, without Scrapy."""
