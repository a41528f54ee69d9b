"""From a URL to a document: plain HTTP, then a browser, then the archive."""
