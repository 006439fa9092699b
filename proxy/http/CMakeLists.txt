mcpd_library(http mcpd_dialects)
