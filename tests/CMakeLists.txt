find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

add_library(mcpd_test_support STATIC support/run.cpp)
target_link_libraries(mcpd_test_support PUBLIC mcpd_base GTest::gmock_main rapidcheck)
# RapidCheck uses std::aligned_storage, which C++23 deprecates.
target_compile_options(mcpd_test_support PUBLIC -Wno-deprecated-declarations)
target_precompile_headers(mcpd_test_support PRIVATE ${mcpd_precompiled_headers} <gmock/gmock.h>)

# One program per source folder: tests/proxy/loop/*_test.cpp becomes loop_tests.
foreach(folder base config mcp proxy/ollama proxy/tools proxy/loop proxy/dialects proxy/http daemon
        daemon/chat)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(sources)
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE mcpd_${name} mcpd_test_support)
    target_precompile_headers(${name}_tests REUSE_FROM mcpd_test_support)
    add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1729")
  endif()
endforeach()

add_executable(conformance_driver conformance/driver.cpp)
target_link_libraries(conformance_driver PRIVATE mcpd_mcp mcpd_test_support)
target_precompile_headers(conformance_driver REUSE_FROM mcpd_test_support)

if(LINUX)
  add_library(fuse MODULE support/fuse.cpp)
  target_link_libraries(fuse PRIVATE ${CMAKE_DL_LIBS})
endif()
