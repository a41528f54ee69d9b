"""The research loop: plan, search, read, judge, refine, write."""
