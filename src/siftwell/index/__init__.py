"""The user's files as a searchable index: embedded, or on OpenSearch."""
