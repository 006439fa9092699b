#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"

namespace mcpd::tools {

struct TextCall {
  std::string name;        // as written
  json::object arguments;  // not yet conformed to the schema
};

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
  // returned whatever its name, so that the model can be told.
  explicit CallScanner(std::function<bool(std::string_view)> is_tool);

  Output feed(std::string_view piece);
  // At the end of the reply: releases or completes what was held.
  Output finish();

  // Whether some text is being held back.
  bool holding() const;
  // After a call, the model has begun to invent its result or to run on. Generation should stop;
  // that text is dropped.
  bool should_stop() const;

 private:
};

}  // namespace mcpd::tools
