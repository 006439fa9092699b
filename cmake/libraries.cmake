# The settings that every target shares, so that all can use one precompiled header.
add_library(mcpd_settings INTERFACE)
target_include_directories(mcpd_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(mcpd_settings INTERFACE Boost::json fmt::fmt Threads::Threads)
target_compile_definitions(mcpd_settings INTERFACE
  MCPD_VERSION="${PROJECT_VERSION}"
  # A streamed token passes through several coroutine frames; the default recycles two.
  BOOST_ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE=8)
target_compile_options(mcpd_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers
  # Lets ccache reuse what was compiled with a precompiled header.
  "$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
if(MCPD_SANITIZE)
  target_compile_options(mcpd_settings INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(mcpd_settings INTERFACE -fsanitize=address,undefined)
endif()

set(mcpd_precompiled_headers
  <algorithm> <chrono> <deque> <expected> <filesystem> <functional> <map> <memory> <optional>
  <ranges> <set> <span> <string> <unordered_map> <variant> <vector>
  <boost/asio/any_io_executor.hpp> <boost/asio/awaitable.hpp> <boost/asio/io_context.hpp>
  <boost/asio/use_awaitable.hpp> <boost/json.hpp> <fmt/format.h> <fmt/ranges.h>)

# A target of its own: GCC ignores a header that was precompiled with macros that its user lacks.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(mcpd_precompiled STATIC ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(mcpd_precompiled PRIVATE mcpd_settings)
target_precompile_headers(mcpd_precompiled PRIVATE ${mcpd_precompiled_headers})

# mcpd_library(NAME DEPENDENCY...): the sources of the current folder as mcpd_NAME.
function(mcpd_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(mcpd_${name} STATIC ${sources})
  target_link_libraries(mcpd_${name} PUBLIC mcpd_settings ${ARGN})
  target_precompile_headers(mcpd_${name} REUSE_FROM mcpd_precompiled)
endfunction()
