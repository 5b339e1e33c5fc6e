"""The front ends: the command line and the MCP server."""

__version__ = "0.1.0"
