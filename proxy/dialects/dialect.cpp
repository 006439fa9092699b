#include "proxy/dialects/dialect.h"

#include "proxy/dialects/codecs.h"

namespace mcpd::dialects {
namespace {

template <Decoded (*decode)(Members)>
std::optional<Decoded> unless_untranslated(std::string_view body) {
  try {
    return decode(Members::parse(body));
  } catch (const Untranslated&) {
    return std::nullopt;
  }
}

constexpr std::string_view plain_json = "application/json";
constexpr std::string_view utf8_json = "application/json; charset=utf-8";

constexpr Dialect chat{"/api/chat", unless_untranslated<decode_chat>, ollama_error, utf8_json};
constexpr Dialect generate{"/api/generate", unless_untranslated<decode_generate>, ollama_error,
                           utf8_json};
constexpr Dialect chat_completions{
    "/v1/chat/completions", unless_untranslated<decode_chat_completions>, openai_error, plain_json};
constexpr Dialect responses{"/v1/responses", unless_untranslated<decode_responses>, openai_error,
                            plain_json};
constexpr Dialect messages{"/v1/messages", unless_untranslated<decode_messages>, anthropic_error,
                           plain_json};

// Other programs that use Ollama's Go package send its unset version, 0.0.0.
bool is_ollama_cli(std::string_view user_agent) {
  return user_agent.starts_with("ollama/") && !user_agent.starts_with("ollama/0.0.0 ");
}

}  // namespace

const Dialect* find_dialect(std::string_view path, std::string_view user_agent) {
  for (const Dialect* dialect : {&chat, &chat_completions, &responses, &messages}) {
    if (path == dialect->path) return dialect;
  }
  return path == generate.path && is_ollama_cli(user_agent) ? &generate : nullptr;
}

const Dialect& dialect_for_errors(std::string_view path) {
  if (path.starts_with(messages.path)) return messages;
  return path.starts_with("/v1/") ? chat_completions : chat;
}

}  // namespace mcpd::dialects
