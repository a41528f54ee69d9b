"""Language models: local servers by small clients of our own, hosted ones by pydantic-ai, and one budget over both."""
