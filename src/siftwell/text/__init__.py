"""Words, sentences and languages, for every layer."""
