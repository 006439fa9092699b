mcpd_library(config mcpd_base)
