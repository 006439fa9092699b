mcpd_library(dialects mcpd_loop)
