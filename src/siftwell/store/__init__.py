"""SQLite with numbered migrations: the cache, and saved runs with their pages."""
