"""Search engines and APIs: one small module a source."""
