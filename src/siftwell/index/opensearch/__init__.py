"""The same index on an OpenSearch cluster, and indexes that other tools made."""
