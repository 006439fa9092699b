#pragma once

#include <set>

#include "proxy/loop/call.h"
#include "proxy/loop/events.h"

namespace mcpd::loop {

Failure to_failure(const Error& error);

// Ollama's errors have no codes, so these go by its words.
bool is_overflow(const Failure& failure);
bool is_parser_error(const Failure& failure);
bool is_missing_capability(const Failure& failure);

// The calls of a turn that may have had an effect.
class Effects {
 public:
  void note_started(const Call& call);
  void note_undelivered(const Call& call) { paths_.extract(call.path()); }

  // SDKs retry a 5xx by themselves. After an effect, the failure gets a status that they do not
  // retry, and says what ran.
  Failure qualify(Failure failure) const;

 private:
  std::multiset<std::string> paths_;
};

}  // namespace mcpd::loop
