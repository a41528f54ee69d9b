"""Research, search, read and check as tools for agents."""
