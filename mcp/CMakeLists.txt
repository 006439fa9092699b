mcpd_library(mcp mcpd_config)
target_link_libraries(mcpd_mcp PRIVATE Boost::process)
