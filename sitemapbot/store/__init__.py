"""What is remembered about a site. All SQL lives here."""
