mcpd_library(daemon mcpd_http)
