"""The use cases, shared by the CLI and the MCP server. Start at `api.Workspace`."""
