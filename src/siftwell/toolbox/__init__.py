"""What an agent can do with the documents: one set of operations for ours, MCP, REST and the command line."""
