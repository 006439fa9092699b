#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proxy/tools/reader.h"

// The ways in which models write calls as text. Where a function finds none, the reader is left
// after what it ruled out, so that a call quoted inside a broken one is never looked at.
namespace mcpd::tools {

struct TextCall {
  std::string name;        // as written
  json::object arguments;  // not yet conformed to the schema
};

struct KnownNames {
  std::function<bool(std::string_view)> is_tool;
  // Whether some tool's name starts so. Without it, `name(...)` needs brackets or a fence.
  std::function<bool(std::string_view)> begins_tool;
};

// The first bytes of all markers, opening and closing.
constexpr bool may_open_call(char c) { return c == '<' || c == '[' || c == '`'; }

// A marker and the calls that follow it. The reader does not move if there is no marker.
std::vector<TextCall> read_marked_calls(Reader& reader, const KnownNames& names);

// Calls of known tools that are all the rest of the reply, bare or in a fence.
std::vector<TextCall> read_whole_reply(Reader& reader, const KnownNames& names);

bool take_closing_marker(Reader& reader);
// Whether what follows a call is the model playing the tool's part, or the user's.
bool sees_invented_result(Reader& reader);

}  // namespace mcpd::tools
