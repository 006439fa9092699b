#pragma once

#include <string>

#include "base/json.h"

namespace mcpd::tools {

// A tool's input schema in the keywords that Ollama keeps, whatever was sent. Every parameter has
// a type, and what Ollama would drop is said in its description. The size of each is bounded.
json::object lower(const json::value& input_schema);

// An element of Ollama's `tools`, serialised.
std::string declare(std::string_view name, std::string_view description,
                    const json::object& parameters);

}  // namespace mcpd::tools
