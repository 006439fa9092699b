# The program takes along each library that is not the system's, so it runs without the toolchain.
if(APPLE)
  set_target_properties(ollama-mcpd PROPERTIES INSTALL_RPATH @loader_path/../lib/ollama-mcpd)
else()
  set_target_properties(ollama-mcpd PROPERTIES INSTALL_RPATH $ORIGIN/../lib/ollama-mcpd)
  install(FILES ../systemd/ollama-mcpd.service DESTINATION lib/systemd/system)
  install(FILES ../systemd/user/ollama-mcpd.service DESTINATION lib/systemd/user)
endif()
install(CODE "if(POLICY CMP0207)\n cmake_policy(SET CMP0207 NEW)\n endif()") # or it warns of a "//"
install(TARGETS ollama-mcpd
        RUNTIME_DEPENDENCIES POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/" "^/System/"
        RUNTIME DESTINATION bin
        LIBRARY DESTINATION lib/ollama-mcpd
        FRAMEWORK DESTINATION lib/ollama-mcpd)
install(FILES ollama-mcpd.1 DESTINATION share/man/man1)
install(FILES ../LICENSE DESTINATION share/doc/ollama-mcpd RENAME copyright)
install(DIRECTORY ../docs DESTINATION share/doc/ollama-mcpd)
install(FILES ../README.md DESTINATION share/doc/ollama-mcpd OPTIONAL)

set(CPACK_GENERATOR TGZ)
if(LINUX)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
set(CPACK_PACKAGE_FILE_NAME ollama-mcpd-${PROJECT_VERSION}-${platform})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The ollama-mcpd project")
set(CPACK_PACKAGE_DESCRIPTION "A daemon in front of Ollama that runs the tool calls of its models on MCP servers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34), libtinfo6, ca-certificates")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
