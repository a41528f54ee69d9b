"""The web app and the REST API."""
