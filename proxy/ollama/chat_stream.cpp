#include "proxy/ollama/chat_stream.h"

#include "base/text.h"

namespace mcpd::ollama {

Chunk::Chunk(std::string_view line) : line_(line), value_(parse_json(line).value_or(nullptr)) {
  if (!value_.is_object()) throw Error("Ollama sent a line that is not a JSON object");
  if ((*this)["error"]) {
    const int64_t status = (*this)["status"].integer();
    throw Refusal(status >= 400 && status < 600 ? static_cast<int>(status) : 500,
                  std::string(line));
  }
}

std::optional<Chunk> ChatStream::next() {
  while (const auto line = lines_.next()) {
    if (line->too_long) throw LimitError("Ollama sent a line of over {} MiB", max_line_bytes >> 20);
    if (!trim(line->text).empty()) return Chunk(line->text);
  }
  return std::nullopt;
}

Task<> ChatStream::read() {
  // Ollama does this when a model keeps repeating one token.
  if (ended_) throw Error("Ollama ended its reply without finishing it");
  std::string_view bytes;
  try {
    bytes = co_await response_.body().read_some();
  } catch (const Error& error) {
    throw Error("Ollama's reply was cut off: {}", error.what());
  }
  ended_ = bytes.empty();
  lines_.feed(ended_ ? "\n" : bytes);  // a reply of one object has no newline
}

Task<> ChatStream::drain() {
  static constexpr auto patience = std::chrono::seconds(1);
  if (response_.body().done()) co_return;
  try {
    co_await within(patience, response_.body().read_some());
  } catch (const Error& error) {
    log::debug("a connection to Ollama broke after its reply: {}", error.what());
  }
}

}  // namespace mcpd::ollama
