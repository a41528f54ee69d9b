"""Language models behind HTTP: three providers, structured replies and a budget."""
