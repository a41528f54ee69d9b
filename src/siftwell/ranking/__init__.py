"""The one way from a query and its candidates to ranked passages."""
