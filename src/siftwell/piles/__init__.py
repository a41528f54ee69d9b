"""One question put to every document of a pile, and the table of their answers."""
