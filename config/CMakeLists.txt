find_package(tomlplusplus 3.3 CONFIG REQUIRED)

mcpd_library(config mcpd_base)
target_link_libraries(mcpd_config PRIVATE tomlplusplus::tomlplusplus)
