//! The MCP server, over stdio and Streamable HTTP.
