"""How a report is shown: one outline, and a small module for each format."""
