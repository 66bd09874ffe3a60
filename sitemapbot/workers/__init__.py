"""Several processes on one crawl."""
