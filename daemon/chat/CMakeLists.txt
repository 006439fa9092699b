find_path(LIBEDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(LIBEDIT_LIBRARY edit REQUIRED)

mcpd_library(chat mcpd_daemon ${LIBEDIT_LIBRARY})
target_include_directories(mcpd_chat SYSTEM PRIVATE ${LIBEDIT_INCLUDE_DIR})
