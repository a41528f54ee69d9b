"""Reading runs, judgments and lengths, and writing runs."""
