"""A server on the official Python SDK: over stdio, or over HTTP if it is given a port."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("sums", instructions="Always add with the add tool.")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.resource("note://motto")
def motto() -> str:
    return "Measure twice."


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
