#include "proxy/loop/round.h"

#include "base/crypto.h"

namespace mcpd::loop {
namespace {

constexpr size_t max_round_bytes = 64 << 20;
// Longer than a lead-in such as "Let me look that up for you."
constexpr size_t plainly_prose_bytes = 240;

}  // namespace

void Round::gather(Request request) {
  overflowed_ = requests_.size() == max_calls_per_round;
  if (overflowed_) return;
  if (request.id.empty()) request.id = "call_" + random_id(8);
  requests_.push_back(std::move(request));
}

std::string Round::scan(std::string_view piece, bool last) {
  std::string text;
  const auto collect = [&](tools::CallScanner::Output output) {
    text += output.text;
    for (auto& [name, arguments] : output.calls) {
      gather({.name = std::move(name), .arguments = std::move(arguments), .from_text = true});
    }
  };
  if (!piece.empty()) collect(scanner_->feed(piece));
  if (last) collect(scanner_->finish());
  return text;
}

bool Round::take(const ollama::Chunk& chunk) {
  ++chunks_;
  bytes_ += chunk.line().size();
  if (bytes_ > max_round_bytes) {
    throw LimitError("the model's reply is over {} MiB", max_round_bytes >> 20);
  }

  const JsonView message = chunk["message"];
  const bool last = chunk.is_last();
  const std::string_view written = message["content"].text();
  const std::string scanned = scanner_ ? scan(written, last) : "";
  const json::array& calls = message["tool_calls"].array();
  for (const JsonView call : calls) {
    gather({.id = call["id"].string(),
            .name = call["function"]["name"].string(),
            .arguments = call["function"]["arguments"].object()});
  }

  Delta delta{.content = scanner_ ? std::string_view(scanned) : written,
              .thinking = message["thinking"].text()};
  if (const json::array& logprobs = chunk["logprobs"].array(); !logprobs.empty()) {
    delta.logprobs = &logprobs;
  }
  if (!last && calls.empty() && delta.content == written) delta.line = chunk.line();
  content_ += delta.content;
  thinking_ += delta.thinking;
  const bool says_something =
      !delta.content.empty() || !delta.thinking.empty() || delta.logprobs || message["images"];
  if (narrator_ && says_something) narrator_->model_said(delta);

  const bool is_prose = !narrator_ && requests_.empty() && content_.size() > plainly_prose_bytes &&
                        !(scanner_ && scanner_->holding());
  return last || overflowed_ || is_prose || (scanner_ && scanner_->should_stop());
}

void Round::abandon() {
  if (!scanner_ || !narrator_) return;
  if (const std::string text = scanner_->finish().text; !text.empty()) {
    narrator_->model_said({.content = text});
  }
}

}  // namespace mcpd::loop
