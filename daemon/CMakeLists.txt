find_package(CLI11 CONFIG REQUIRED)

mcpd_library(daemon mcpd_http)

# `service install` starts from the files that the packages ship.
set(unit ${PROJECT_SOURCE_DIR}/systemd/user/ollama-mcpd.service)
set(agent ${PROJECT_SOURCE_DIR}/launchd/ollama-mcpd.plist)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${unit} ${agent})
file(READ ${unit} systemd_template)
file(READ ${agent} launchd_template)
configure_file(service_templates.h.in service_templates.h @ONLY)
target_include_directories(mcpd_daemon PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

include(page.cmake)
add_subdirectory(chat)

add_executable(ollama-mcpd main.cpp)
target_link_libraries(ollama-mcpd PRIVATE mcpd_chat CLI11::CLI11)
