#include "proxy/tools/text_calls.h"

#include "base/text.h"

namespace mcpd::tools {
namespace {

// In bytes.
constexpr size_t max_call = 1 << 20;
constexpr size_t max_aside = 240;
// Held text is parsed afresh for each piece while it is short, and then only when it has grown by
// a sixteenth, which keeps the total linear.
constexpr size_t always_parsed = 1024;

constexpr std::string_view thought_open = "<think>";
constexpr std::string_view thought_close = "</think>";

}  // namespace

CallScanner::CallScanner(std::function<bool(std::string_view)> is_tool,
                         std::function<bool(std::string_view)> begins_tool)
    : names_{std::move(is_tool), std::move(begins_tool)} {}

CallScanner::Output CallScanner::feed(std::string_view piece) {
  Output out;
  if (held_.empty()) {
    held_ = piece.substr(scan(piece, false, out));
  } else {
    held_ += piece;
    if (held_.size() < parse_at_) return out;
    held_.erase(0, scan(held_, false, out));
  }
  parse_at_ = held_.size() < always_parsed ? 0 : held_.size() + held_.size() / 16;
  return out;
}

CallScanner::Output CallScanner::finish() {
  Output out;
  scan(std::exchange(held_, {}), true, out);
  release_aside(out);
  return out;
}

bool CallScanner::holding() const { return !held_.empty() || !aside_.empty(); }

bool CallScanner::should_stop() const { return state_ == State::stopped; }

size_t CallScanner::scan(std::string_view text, bool last, Output& out) {
  size_t done = 0;
  while (done < text.size() && state_ != State::stopped) {
    const std::string_view rest = text.substr(done);
    if (const size_t plain = plain_prefix(rest)) {
      out.text += rest.substr(0, plain);
      done += plain;
      continue;
    }
    Reader reader(rest.substr(0, max_call));
    Step step = read(reader);
    if (reader.starved() && rest.size() >= max_call) {
      // Too long to be a call, and there is no telling where it ends.
      state_ = state_ == State::after_call ? State::stopped : State::given_up;
      continue;
    }
    if (reader.starved() && !last) return done;
    const size_t length = std::max<size_t>(reader.position(), 1);
    apply(std::move(step), rest.substr(0, length), out);
    done += length;
  }
  if (state_ == State::stopped) aside_.clear();
  return text.size();
}

size_t CallScanner::plain_prefix(std::string_view text) {
  if (state_ == State::given_up) return text.size();
  if (state_ == State::thought) return std::min(text.find('<'), text.size());
  if (state_ != State::prose) return 0;
  size_t length = 0;
  for (const char c : text) {
    if (may_open_call(c) && !quoting_.covers(c)) break;
    quoting_.add(c);
    ++length;
  }
  return length;
}

CallScanner::Step CallScanner::read(Reader& reader) {
  using enum Step::Kind;
  if (state_ == State::thought) return {reader.take(thought_close) ? thought_end : text};
  const char next = reader.peek();
  if (whitespace.contains(next)) return {space};
  if (quoting_.covers(next)) return {text};
  if (state_ == State::start && reader.take(thought_open)) return {thought_start};
  if (state_ == State::after_call) {
    const bool adjoins = trim(aside_).empty();
    if (may_open_call(next) && take_closing_marker(reader)) return {leftover};
    if (adjoins && std::string_view("},;").contains(next)) return {leftover};
    if (adjoins && (next == '{' || reader.sees("```json"))) return {invention};
    if ((adjoins || aside_.ends_with('\n') || next == '<') && sees_invented_result(reader)) {
      return {invention};
    }
  }
  std::vector<TextCall> found;
  if (may_open_call(next)) found = read_marked_calls(reader, names_);
  if (state_ == State::start && reader.position() == 0) found = read_whole_reply(reader, names_);
  return {found.empty() ? text : calls, std::move(found)};
}

void CallScanner::apply(Step step, std::string_view text, Output& out) {
  switch (step.kind) {
    case Step::Kind::text:
      if (state_ == State::start) state_ = State::prose;
      [[fallthrough]];
    case Step::Kind::space:
      return show(text, out);
    case Step::Kind::thought_start:
    case Step::Kind::thought_end:
      state_ = step.kind == Step::Kind::thought_start ? State::thought : State::start;
      out.text += text;
      return;
    case Step::Kind::calls:
      release_aside(out);
      std::ranges::move(step.calls, std::back_inserter(out.calls));
      state_ = State::after_call;
      quoting_ = {};
      return;
    case Step::Kind::leftover:
      return;
    case Step::Kind::invention:
      state_ = State::stopped;
      return;
  }
}

void CallScanner::show(std::string_view text, Output& out) {
  if (state_ != State::thought) {
    for (const char c : text) quoting_.add(c);
  }
  (state_ == State::after_call ? aside_ : out.text) += text;
  if (aside_.size() > max_aside) state_ = State::stopped;
}

void CallScanner::release_aside(Output& out) {
  if (!trim(aside_).empty()) out.text += aside_;
  aside_.clear();
}

}  // namespace mcpd::tools
