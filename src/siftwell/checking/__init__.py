"""Whether a text supports a claim, and where sources disagree."""
