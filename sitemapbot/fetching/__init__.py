"""Between Scrapy and the rules: requests out, pages in."""
