#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/json.h"

namespace mcpd::mcp {

// How a request to a server ended.
struct Reply {
  enum class Outcome {
    answered,     // `result` is the server's; a tool's may have isError
    rejected,     // a JSON-RPC error
    unavailable,  // never sent, so it had no effect
    timed_out,    // it may have had an effect
    lost,         // the server or the connection died; it may have had an effect
  };

  Outcome outcome = Outcome::answered;
  json::object result;
  // In words that a model can act on, without secrets: what went wrong, or, beside an answer,
  // what input the server wanted and was refused.
  std::string problem;
};

struct Progress {
  double done = 0;
  std::optional<double> total;
  std::string message;
};

using OnProgress = std::function<void(const Progress&)>;

// Gets a server's question (`message`, `requestedSchema`), and returns the filled-in form, or
// nothing to decline. Where none is given, every question is declined.
using OnInput = std::function<std::optional<json::object>(const json::object& question)>;

}  // namespace mcpd::mcp
