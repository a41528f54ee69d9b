"""Sheets, CSV files and the tables inside documents, as typed tables that SQL can read."""
