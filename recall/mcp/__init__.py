"""The MCP server, a door on the daemon."""
