"""The results of the lab as tables and plots."""
