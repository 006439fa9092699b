mcpd_library(loop mcpd_ollama mcpd_tools)
