cmake_minimum_required(VERSION 3.25)
project(ollama-mcpd VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Gives every Ollama frontend the tools of MCP servers")

option(MCPD_TESTS "Build the tests" OFF)
option(MCPD_SANITIZE "Build with ASan and UBSan" OFF)
option(MCPD_FUZZ "Link the fuzz targets with libFuzzer" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(Threads REQUIRED)
find_package(Boost 1.88 CONFIG REQUIRED COMPONENTS json process url)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

include(cmake/libraries.cmake)

foreach(folder base config mcp proxy/ollama proxy/tools proxy/loop proxy/dialects proxy/http daemon)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(packaging)

if(MCPD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MCPD_TESTS OR MCPD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
