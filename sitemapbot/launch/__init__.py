"""A crawl as a process: its settings, what drives it, and its result."""
