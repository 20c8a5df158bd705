"""The MCP servers whose tools agents call."""
