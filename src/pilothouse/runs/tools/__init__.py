"""What a tool is, and how the host declares its own."""
