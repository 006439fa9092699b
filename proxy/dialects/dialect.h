#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/loop/events.h"
#include "proxy/loop/request.h"

namespace mcpd::dialects {

// Writes the reply to one request. `start` comes first. For a request that does not stream,
// only `finish` appends anything.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual std::string_view content_type() const = 0;
  // Appends nothing, so that an early failure can still choose its status.
  virtual void start(std::string_view model) = 0;
  virtual void delta(const loop::Delta& delta, std::string& out) = 0;
  virtual void finish(const loop::Finish& finish, std::string& out) = 0;
  // Only for streams. `fail` ends one that has begun with the API's error event.
  virtual void fail(const loop::Failure& failure, std::string& out) = 0;
  virtual void keep_alive(std::string& out) = 0;
};

struct Decoded {
  loop::ChatRequest request;
  std::unique_ptr<Encoder> encoder;
};

// One API. Plain code, without I/O.
struct Dialect {
  std::string_view path;
  // Returns nothing for a request that goes to Ollama untouched: a load or unload, a feature that
  // we do not translate, or a malformed one, for which Ollama has its own words.
  // Throws LimitError for JSON that is nested too deeply.
  std::optional<Decoded> (*decode)(std::string_view body);
  // The body of an error response, and its Content-Type.
  std::string (*error_body)(int status, std::string_view message);
  std::string_view error_content_type;
};

// The dialect for a POST to `path`, or null if it is to be relayed without reading it.
const Dialect* find_dialect(std::string_view path, std::string_view user_agent);

// Whose errors suit any request to `path`.
const Dialect& dialect_for_errors(std::string_view path);

}  // namespace mcpd::dialects
