"""A date's way from its sources, and from edits, to the choice of a lastmod."""
