#pragma once

#include <optional>

#include "proxy/loop/narrator.h"
#include "proxy/ollama/chat_stream.h"
#include "proxy/tools/text_calls.h"

namespace mcpd::loop {

inline constexpr size_t max_calls_per_round = 64;

// Reads one reply of the model: passes its words on, and gathers its calls.
class Round {
 public:
  struct Request {
    std::string id;
    std::string name;
    json::object arguments;
    bool from_text = false;
  };

  // Without a narrator the round is unseen, and is cut short once it is plainly prose. Without a
  // scanner, text is never a call.
  Round(Narrator* narrator, std::optional<tools::CallScanner> scanner)
      : narrator_(narrator), scanner_(std::move(scanner)) {}

  // Returns whether the round is over. Throws LimitError for an endless reply.
  bool take(const ollama::Chunk& chunk);
  // Passes on the text that was held back, when the round has failed.
  void abandon();

  const std::string& content() const { return content_; }
  const std::string& thinking() const { return thinking_; }
  std::vector<Request>& requests() { return requests_; }
  // Whether calls past the limit were left out.
  bool overflowed() const { return overflowed_; }
  int64_t chunks() const { return chunks_; }

 private:
  void gather(Request request);
  std::string scan(std::string_view piece, bool last);

  Narrator* narrator_;
  std::optional<tools::CallScanner> scanner_;
  std::string content_;
  std::string thinking_;
  std::vector<Request> requests_;
  size_t bytes_ = 0;
  int64_t chunks_ = 0;
  bool overflowed_ = false;
};

}  // namespace mcpd::loop
