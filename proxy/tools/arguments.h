#pragma once

#include "base/json.h"

namespace mcpd::tools {

// Gives the arguments the schema's types where that loses nothing, and checks them against it.
// No value is invented. The error names the field, in words that a model can act on.
Result<json::object> conform(json::object arguments, const json::value& schema);

}  // namespace mcpd::tools
