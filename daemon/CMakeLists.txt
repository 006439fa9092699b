find_package(CLI11 CONFIG REQUIRED)

mcpd_library(daemon mcpd_http)

add_executable(ollama-mcpd EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(ollama-mcpd PRIVATE mcpd_daemon CLI11::CLI11)
