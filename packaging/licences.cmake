# Run by CPack on the staged files: adds the licence texts of the conda packages that they draw on.
file(GLOB_RECURSE copyright ${CPACK_TEMPORARY_DIRECTORY}/*/copyright)
cmake_path(GET copyright PARENT_PATH docs)
set(licences ${docs}/licences)
set(toolchain ${CPACK_MCPD_TOOLCHAIN})

# Sets `record` to what conda knows of the package, and `texts` to its folder of licences.
function(find_conda_package name)
  file(GLOB file ${toolchain}/conda-meta/${name}-[0-9]*.json)
  file(READ ${file} record)
  string(JSON source GET "${record}" link source)
  set(record "${record}" PARENT_SCOPE)
  set(texts ${source}/info/licenses PARENT_SCOPE)
endfunction()

# add_licence(PACKAGE [FILE...]): without files, the package's own folder.
function(add_licence name)
  find_conda_package(${name})
  string(JSON version GET "${record}" version)
  string(JSON licence GET "${record}" license)
  file(APPEND ${licences}/README "${name} ${version}: ${licence}\n")
  if(NOT ARGN)
    set(ARGN ${texts}/)
  endif()
  file(COPY ${ARGN} DESTINATION ${licences}/${name} NO_SOURCE_PERMISSIONS)
endfunction()

file(WRITE ${licences}/README
     "These packages from conda-forge are in lib/ollama-mcpd, or compiled into the program.\n"
     "SQLite is in the public domain, and has no licence text.\n\n")
foreach(name cli11 fmt libboost libedit openssl spdlog tomlplusplus)
  add_licence(${name})
endforeach()

# GCC's runtime packages hold their exception, but not the GPL that it adds to.
if(CMAKE_HOST_LINUX)
  find_conda_package(binutils)
  set(gpl ${texts}/COPYING3)
  add_licence(libgcc ${gpl} ${toolchain}/share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION)
  add_licence(libstdcxx ${gpl} ${toolchain}/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION)
else()
  add_licence(libcxx)
endif()
