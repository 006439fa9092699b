#include "proxy/loop/narrator.h"

#include "proxy/loop/approval.h"

namespace mcpd::loop {

void Narrator::model_said(Delta delta) {
  if (!delta.thinking.empty()) thinking_in_line_ = !delta.thinking.ends_with('\n');
  if (!delta.content.empty()) {
    if (std::exchange(new_paragraph_, false) && content_in_line_) add_content("\n\n");
    content_ += delta.content;
    content_in_line_ = !delta.content.ends_with('\n');
  }
  sink_.delta(delta);
}

void Narrator::add_content(std::string_view text) {
  content_ += text;
  content_in_line_ = !text.ends_with('\n');
  sink_.delta({.content = text});
}

void Narrator::say(std::string_view text) {
  release_reports();
  if (!content_.empty() && !content_.ends_with("\n\n")) add_content("\n\n");
  add_content(text);
  new_paragraph_ = true;
}

void Narrator::close_markup() {
  if (const std::string closers = approval::closers_for(content_); !closers.empty()) {
    add_content(closers);
  }
}

void Narrator::hand_over(const json::array& client_calls) {
  for (const json::value& call : client_calls) {
    const json::array one(1, call);
    sink_.delta({.tool_calls = &one});
  }
}

void Narrator::report(std::string_view line) {
  if (channel_ == config::Activity::off) return;
  const bool in_content = channel_ == config::Activity::content;
  bool& in_line = in_content ? content_in_line_ : thinking_in_line_;
  const std::string text = fmt::format("{}{}", std::exchange(in_line, false) ? "\n\n" : "", line);
  sink_.delta(in_content ? Delta{.content = text} : Delta{.thinking = text});
}

void Narrator::release_reports() {
  for (const std::string& line : waiting_) report(line);
  waiting_.clear();
}

}  // namespace mcpd::loop
