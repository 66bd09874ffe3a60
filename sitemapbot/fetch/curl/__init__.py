"""The download handler: one request over libcurl, and its answer."""
