"""The console as an MCP server."""
