#include "daemon/chat/answer.h"

#include "proxy/ollama/chat_stream.h"

namespace mcpd::chat {

Task<> get_answer(Backend& backend, Question question, OnText on_text, Answer& answer) {
  http::Headers headers;
  if (!question.can_approve) headers.add("X-MCP-Ask", "never");
  json::object body{{"model", question.model}, {"messages", std::move(question.messages)}};
  ollama::ChatStream stream(co_await backend.send("/api/chat", std::move(body), headers));
  while (true) {
    co_await stream.read();
    while (const auto chunk = stream.next()) {
      const JsonView message = (*chunk)["message"];
      answer.thinking += message["thinking"].text();
      answer.content += message["content"].text();
      on_text(Printer::Channel::thinking, message["thinking"].text());
      on_text(Printer::Channel::content, message["content"].text());
      if (!chunk->is_last()) continue;
      answer.asks = static_cast<bool>((*chunk)["mcp_approval"]);
      co_return co_await stream.drain();
    }
  }
}

}  // namespace mcpd::chat
