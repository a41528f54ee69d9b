"""One polite HTTP client."""
