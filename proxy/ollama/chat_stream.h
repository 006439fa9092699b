#pragma once

#include <optional>

#include "base/line_splitter.h"
#include "proxy/ollama/upstream.h"

namespace mcpd::ollama {

inline constexpr size_t max_line_bytes = 16 << 20;

// One line of a streamed /api/chat reply. It borrows the line.
class Chunk {
 public:
  // Throws Refusal for Ollama's error line, and Error for one that is not a JSON object.
  explicit Chunk(std::string_view line);

  std::string_view line() const { return line_; }
  JsonView operator[](std::string_view key) const { return JsonView(value_)[key]; }
  const json::object& object() const { return value_.get_object(); }
  // `_debug_render_only` is answered with one chunk that is not marked done.
  bool is_last() const { return (*this)["done"].boolean() || (*this)["_debug_info"]; }

 private:
  std::string_view line_;
  json::value value_;
};

// The chunks of one reply. Dropping it before `drain` stops the model.
class ChatStream {
 public:
  explicit ChatStream(http::Response response) : response_(std::move(response)) {}

  // The next chunk among those that have arrived, valid until the next call.
  std::optional<Chunk> next();
  // Waits for more. Throws Error if the reply has ended, since the last chunk is still missing.
  Task<> read();
  // After the last chunk: reads the end of the body, so that the connection can be used again.
  Task<> drain();

 private:
  http::Response response_;
  LineSplitter lines_{max_line_bytes};
  bool ended_ = false;
};

}  // namespace mcpd::ollama
