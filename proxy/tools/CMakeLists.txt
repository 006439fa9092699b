mcpd_library(tools mcpd_mcp)
target_link_libraries(mcpd_tools PRIVATE Boost::url)
