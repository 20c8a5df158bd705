"""Tools and MCP servers with their use."""
