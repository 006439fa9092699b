#pragma once

#include "proxy/dialects/members.h"
#include "proxy/loop/request.h"

// What OpenAI's two APIs share. A value that Ollama would refuse throws Untranslated.
namespace mcpd::dialects {

// The base64 in a data URL.
json::string read_image_url(json::string url);
// A call's arguments, from JSON in a string.
json::object read_arguments(std::string_view text);
// Ollama's `think` for a reasoning effort; null for none given.
json::value read_effort(std::string_view effort);
// Ollama's `format` for a type of output and its schema; null for plain text.
json::value read_format(std::string_view type, json::value schema);
loop::ToolChoice read_tool_choice(const json::value& choice);

// A sampling parameter, which OpenAI sets to 1 if it is not given.
json::value or_one(const json::value& number);

json::object error_details(int status, std::string_view message);

}  // namespace mcpd::dialects
