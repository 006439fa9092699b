#pragma once

namespace mcpd {

// The built-in MCP server, whose one tool tells the time. Serves standard input and output until
// the input ends, and returns the exit code.
int run_clock_server();

}  // namespace mcpd
