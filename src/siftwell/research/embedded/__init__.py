"""The planner, judge, refiner and writer that need no language model."""
