#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proxy/tools/call_formats.h"
#include "proxy/tools/quoting.h"

namespace mcpd::tools {

// Cuts calls that are written as text out of one streamed reply. It holds back only what could
// still become a call, in bounded memory and linear time, and its output does not depend on how
// the stream is split.
class CallScanner {
 public:
  struct Output {
    std::string text;  // for the user
    std::vector<TextCall> calls;
  };

  // Unmarked JSON is a call only if `is_tool` knows its name. A call inside call markers is
  // returned whatever its name, so that the model can be told. `begins_tool` is as in KnownNames.
  explicit CallScanner(std::function<bool(std::string_view)> is_tool,
                       std::function<bool(std::string_view)> begins_tool = {});

  Output feed(std::string_view piece);
  // At the end of the reply: releases or completes what was held.
  Output finish();

  // Whether some text is being held back.
  bool holding() const;
  // After a call, the model has begun to invent its result or to run on. Generation should stop;
  // that text is dropped.
  bool should_stop() const;

 private:
  enum class State { start, thought, prose, after_call, stopped, given_up };

  // What the text at one position turned out to be.
  struct Step {
    enum class Kind { text, space, thought_start, thought_end, calls, leftover, invention };

    Kind kind;
    std::vector<TextCall> calls;
  };

  // Returns how much of `text` was dealt with.
  size_t scan(std::string_view text, bool last, Output& out);
  size_t plain_prefix(std::string_view text);
  Step read(Reader& reader);
  void apply(Step step, std::string_view text, Output& out);
  void show(std::string_view text, Output& out);
  void release_aside(Output& out);

  KnownNames names_;
  State state_ = State::start;
  Quoting quoting_;
  std::string held_;
  size_t parse_at_ = 0;
  std::string aside_;  // prose since the last call, which is shown only if it stays short
};

}  // namespace mcpd::tools
