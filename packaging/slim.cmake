# Run by CPack on the staged files. conda-forge's libraries drag in ICU, which nothing here calls,
# and an ncurses that looks for terminal descriptions inside the build environment.
file(GLOB_RECURSE program ${CPACK_TEMPORARY_DIRECTORY}/*/ollama-mcpd)
cmake_path(GET program PARENT_PATH bin)
set(libraries ${bin}/../lib/ollama-mcpd)
set(patchelf ${CPACK_MCPD_TOOLS}/bin/patchelf)

file(REAL_PATH ${libraries}/libsqlite3.so.0 sqlite)
file(COPY_FILE ${CPACK_MCPD_TOOLS}/lib/libsqlite3.so.0 ${sqlite})
file(CHMOD ${sqlite} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)

file(GLOB unused ${libraries}/libicu* ${libraries}/libboost_regex* ${libraries}/libncurses*)
set(edits)
foreach(file IN LISTS unused)
  cmake_path(GET file FILENAME name)
  list(APPEND edits --remove-needed ${name})
endforeach()
# Wherever bash runs, the system has its own libtinfo.
file(GLOB from_system ${libraries}/libtinfo*)
file(REMOVE ${unused} ${from_system})

file(GLOB kept ${libraries}/*)
foreach(file IN LISTS program kept)
  if(NOT IS_SYMLINK ${file})
    execute_process(COMMAND strip --strip-unneeded ${file} COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${patchelf} ${edits} ${file} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

# The compiler adds its own environment to the search path.
execute_process(COMMAND ${patchelf} --force-rpath --set-rpath "$ORIGIN/../lib/ollama-mcpd" ${program}
                COMMAND_ERROR_IS_FATAL ANY)
