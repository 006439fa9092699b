#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/async.h"
#include "base/json.h"

// What a turn tells its client: any number of Deltas, then one Finish or one Failure.
namespace mcpd::loop {

// Borrows everything.
struct Delta {
  std::string_view content;
  std::string_view thinking;
  // For the client to run, as Ollama writes them: {"id", "function": {"index", "name",
  // "arguments"}}.
  const json::array* tool_calls = nullptr;
  const json::array* logprobs = nullptr;
  // Ollama's own line without its newline, if this delta is exactly that chunk.
  std::string_view line;
};

struct Finish {
  // The last chunk's members but for model, created_at, message and done: done_reason, the
  // counters summed over the rounds, and what we do not know.
  json::object fields;
  // Not empty if the reply is a question. Every API shows it as the member "mcp_approval".
  json::object approval;
};

struct Failure {
  // If a call may have had an effect this is 424, which no SDK retries.
  int status = 502;
  std::string message;
  // Ollama's own body, if it refused the request and nothing has run.
  std::string upstream_body;
};

class Sink {
 public:
  virtual ~Sink() = default;

  // Comes first, unless the turn fails before it. `model` is the one in use.
  virtual void start(std::string_view model) = 0;
  // These only buffer.
  virtual void delta(const Delta& delta) = 0;
  virtual void finish(const Finish& finish) = 0;
  // If a stream has begun, the sink says it in the content too: some frontends show nothing else.
  virtual void fail(const Failure& failure) = 0;
  // Sends what is buffered, waiting for a slow reader. Throws if the client has gone.
  virtual Task<> flush() = 0;
};

}  // namespace mcpd::loop
