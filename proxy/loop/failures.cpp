#include "proxy/loop/failures.h"

#include "base/secrets.h"
#include "base/text.h"
#include "proxy/ollama/upstream.h"

namespace mcpd::loop {

Failure to_failure(const Error& error) {
  if (const auto* refusal = dynamic_cast<const ollama::Refusal*>(&error)) {
    return {refusal->status, refusal->what(), refusal->body};
  }
  return {.status = 502, .message = redact(error.what())};
}

bool is_overflow(const Failure& failure) {
  return failure.message.contains("exceeds the") && failure.message.contains("context");
}

bool is_parser_error(const Failure& failure) {
  static constexpr std::string_view signs[] = {"pars", "tool", "syntax error", "invalid character",
                                               "unexpected end of json"};
  const std::string message = to_lower(failure.message);
  return failure.status == 500 && !failure.upstream_body.empty() &&
         std::ranges::any_of(signs, [&](auto sign) { return message.contains(sign); });
}

bool is_missing_capability(const Failure& failure) {
  return failure.message.contains("does not support");
}

void Effects::note_started(const Call& call) {
  if (!call.is_read_only()) paths_.insert(call.path());
}

Failure Effects::qualify(Failure failure) const {
  if (paths_.empty()) return failure;
  return {
      .status = 424,
      .message = fmt::format("{}. These calls had already run, and a retry may run them again: {}",
                             trim(failure.message, " ."), fmt::join(paths_, ", "))};
}

}  // namespace mcpd::loop
