#pragma once

#include "base/json.h"

namespace mcpd::loop {

// The members of a turn's last chunk: the last round's, with the counters summed over all.
class Totals {
 public:
  void add_round(const json::object& last_chunk);
  // Ollama counts nothing for a round that we stop, but a chunk is about a token.
  void add_stopped_round(int64_t chunks);

  bool hit_length_limit() const { return JsonView(fields_)["done_reason"].text() == "length"; }
  const json::object& fields() const { return fields_; }

 private:
  json::object fields_{{"done_reason", "stop"}};
};

}  // namespace mcpd::loop
