"""Bytes to a Document, and a Document to Passages."""
