"""Tables of URLs, as people and spreadsheets save them."""
