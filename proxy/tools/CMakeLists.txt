mcpd_library(tools mcpd_mcp)
