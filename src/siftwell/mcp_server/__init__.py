"""The toolbox, research and checking as tools for agents."""
