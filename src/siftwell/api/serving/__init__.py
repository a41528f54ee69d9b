"""What the web app, REST and MCP share."""
