#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proxy/loop/recall.h"

namespace mcpd::loop {

// The messages that the model is sent, each serialised and measured once.
class Transcript {
 public:
  // In estimated tokens.
  struct Size {
    int64_t fixed = 0;    // system messages, and all of the current turn that we may not cut
    int64_t results = 0;  // ours, in the current turn
    int64_t result_count = 0;
    int64_t thinking = 0;       // of our rounds in the current turn
    int64_t older = 0;          // what Ollama drops by itself if need be
    int64_t older_results = 0;  // ours, within `older`
    bool has_images = false;
    bool has_ours = false;

    int64_t total() const { return fixed + results + thinking + older; }
  };

  // Shortens a text to about so many tokens.
  using Cut = std::function<std::string(std::string text, int64_t tokens)>;

  // `default_system` is the Modelfile's, which Ollama uses only if the chat has none.
  Transcript(std::vector<Recalled::Message> messages, std::string default_system);

  // The start and end of the user's last message.
  const std::string& question() const { return question_; }
  Size size() const;

  // Adds a message that the client does not see.
  void add(json::object message);
  // Those that were added, as they were last sent.
  json::array added() const;

  // Each frees `excess` tokens if it can, from the oldest message on.
  void shorten_results(int64_t excess, const Cut& cut);
  void drop_older_results(int64_t excess);
  void drop_thinking(int64_t excess);

  // From now on, this turn's rounds are sent as one message that lists their results and asks for
  // the answer. It is cut so that the turn and the system messages take `tokens` at most.
  void sum_up(int64_t tokens);

  // Appends the JSON array. `system_text` goes after the chat's own.
  void write(std::string& out, std::string_view system_text, bool prompt_mode) const;

 private:
  enum class Origin { client, restored, added };

  struct Entry {
    Entry(json::object object, Origin origin);

    bool is_our_result() const { return is_result && origin != Origin::client; }
    void replace_result(std::string text, bool keep_images);
    void measure();

    json::object message;  // emptied if `text` is all that is needed
    std::string text;
    Origin origin;
    int64_t tokens = 0;
    int64_t image_tokens = 0;
    // Not part of `tokens`, since templates show only the current turn's.
    int64_t thinking_tokens = 0;
    bool is_system = false;
    bool is_result = false;
    bool has_calls = false;
  };

  json::object summary(int64_t tokens_each) const;
  // All but those that the summary stands for.
  std::span<const Entry> sent_entries() const;
  void write_system(std::string& out, std::string_view system_text) const;

  std::vector<Entry> entries_;
  std::optional<Entry> summary_;
  size_t turn_start_ = 0;  // the user's last message
  std::string question_;
  std::string default_system_;
};

}  // namespace mcpd::loop
