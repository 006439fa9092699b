mcpd_library(mcp mcpd_config)
