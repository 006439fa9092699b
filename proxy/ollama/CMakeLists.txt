mcpd_library(ollama mcpd_config)
