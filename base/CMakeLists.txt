mcpd_library(base)
target_link_libraries(mcpd_base PRIVATE Boost::url OpenSSL::SSL ${SQLite3_LIBRARIES} spdlog::spdlog)
target_include_directories(mcpd_base SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
