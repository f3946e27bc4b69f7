"""One trivial tool on the Python MCP SDK's server, at its fastest settings."""

import sys

from mcp.server import MCPServer

server = MCPServer("peer", log_level="ERROR")


@server.tool()
async def pyats_list_devices() -> str:
    return '{"status": "completed", "devices": {}}'


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]), stateless_http=True, json_response=True)
