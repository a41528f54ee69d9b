"""The four steps of the loop as a language model does them, each with the embedded part behind it."""
