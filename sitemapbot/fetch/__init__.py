"""A URL in, an answer out."""
