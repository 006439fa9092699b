#include "proxy/loop/totals.h"

namespace mcpd::loop {

void Totals::add_round(const json::object& last_chunk) {
  static constexpr std::string_view per_chunk[] = {"model", "created_at", "message", "done",
                                                   "logprobs"};
  for (const auto& member : last_chunk) {
    const std::string_view key = member.key();
    if (std::ranges::contains(per_chunk, key)) continue;
    if ((key.ends_with("_count") || key.ends_with("_duration")) && member.value().is_int64()) {
      // Unsigned, so that absurd numbers wrap instead of overflowing.
      fields_[key] = static_cast<int64_t>(static_cast<uint64_t>(JsonView(fields_)[key].integer()) +
                                          static_cast<uint64_t>(member.value().get_int64()));
    } else {
      fields_[key] = member.value();
    }
  }
}

void Totals::add_stopped_round(int64_t chunks) {
  add_round({{"done_reason", "stop"}, {"eval_count", chunks}});
}

}  // namespace mcpd::loop
