#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "proxy/loop/events.h"

namespace mcpd::loop {

// Joins the words of several rounds, and ours, into the one reply that the user sees.
class Narrator {
 public:
  Narrator(Sink& sink, config::Activity channel) : sink_(sink), channel_(channel) {}

  // The model's next words start a paragraph.
  void begin_round() { new_paragraph_ = true; }
  void model_said(Delta delta);
  // A paragraph of ours in the content.
  void say(std::string_view text);
  // Closes what the model left open, so that our next paragraph shows as it is.
  void close_markup();
  void hand_over(const json::array& client_calls);

  // An activity line.
  void report(std::string_view line);
  // One that waits for Ollama's first chunk: sent earlier, it would cost an error its status.
  void report_later(std::string line) { waiting_.push_back(std::move(line)); }
  void release_reports();

  // The content so far, less activity lines.
  const std::string& content() const { return content_; }

 private:
  void add_content(std::string_view text);

  Sink& sink_;
  config::Activity channel_;
  std::string content_;
  std::vector<std::string> waiting_;
  bool new_paragraph_ = false;
  bool content_in_line_ = false;
  bool thinking_in_line_ = false;
};

}  // namespace mcpd::loop
