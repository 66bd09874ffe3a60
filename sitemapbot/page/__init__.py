"""One answer's bytes to facts."""
