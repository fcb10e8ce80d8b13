"""The MCP server, through which one agent sees the others, and the hub's side of it."""
