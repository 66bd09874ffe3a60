"""URLs, scope and robots rules."""
