#pragma once

#include <string>
#include <string_view>

#include "base/async.h"
#include "mcp/reply.h"

// The short lines that show what is going on while tools run.
namespace mcpd::loop::activity {

// Foreign text as a Markdown code span that no frontend can take for markup.
std::string code_span(std::string_view text);

std::string started(std::string_view path);
std::string progressed(std::string_view path, const mcp::Progress& progress);
std::string ended(std::string_view path, std::string_view outcome, Clock::duration duration);
std::string not_run(std::string_view path, std::string_view decision);
std::string unavailable(std::string_view server);
std::string empty_scope(std::string_view scope);
std::string unknown_model(int status);
std::string no_room(int64_t context);

bool appears_in(std::string_view text);
// Takes these lines out of text that a client has sent back.
std::string strip(std::string_view text);

}  // namespace mcpd::loop::activity
