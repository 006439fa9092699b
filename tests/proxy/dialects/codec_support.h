#pragma once

#include <gmock/gmock.h>

#include "proxy/dialects/dialect.h"

namespace mcpd::dialects {

inline constexpr std::string_view chat = "/api/chat";
inline constexpr std::string_view generate = "/api/generate";
inline constexpr std::string_view completions = "/v1/chat/completions";
inline constexpr std::string_view responses = "/v1/responses";
inline constexpr std::string_view messages = "/v1/messages";

inline constexpr std::string_view cli_agent = "ollama/0.24.0 (amd64 linux) Go/go1.26.0";

inline json::value parsed(std::string_view text) { return parse_json(text).value(); }

inline std::optional<Decoded> decode(std::string_view path, std::string_view body) {
  return find_dialect(path, cli_agent)->decode(body);
}

// The smallest request that every API takes, with `members` such as `"stream":true` on top.
inline std::string body_with(std::string_view path, std::string_view members) {
  const auto* question = path == generate    ? R"("prompt":"Hi")"
                         : path == responses ? R"("input":"Hi")"
                                             : R"("messages":[{"role":"user","content":"Hi"}])";
  return fmt::format(R"({{"model":"m",{}{}{}{}}})", question,
                     path == messages ? R"(,"max_tokens":9)" : "", members.empty() ? "" : ",",
                     members);
}

inline loop::ChatRequest request_with(std::string_view path, std::string_view members) {
  return decode(path, body_with(path, members)).value().request;
}

}  // namespace mcpd::dialects
