// Whatever a server sends, the handshake ends, and its tools and results are fit for a model.
// Input: {"http", "arguments", "replies"}, with one reply for each of our requests: a message or a
// batch.

#include <boost/asio/co_spawn.hpp>

#include "base/text.h"
#include "mcp/requests.h"
#include "proxy/tools/results.h"
#include "proxy/tools/toolbox.h"
#include "tests/fuzz/fuzz.h"

namespace mcpd::fuzz {
namespace {

using Step = mcp::Handshake::Step;

constexpr int max_handshake_steps = 12;

bool is_utf8(std::string_view text) { return valid_utf8(text) == text; }

class ScriptedServer final : public mcp::Transport {
 public:
  ScriptedServer(mcp::Receiver& receiver, std::span<const json::value> replies)
      : receiver_(receiver), replies_(replies) {}

  Task<> run() override { return forever(); }
  Task<> close() override { co_return; }

  Task<std::optional<mcp::Fault>> send(const json::object& message,
                                       http::Headers headers) override {
    for (const auto& [name, value] : headers) {
      require(http::is_token(name) && printable(value) == value);
    }
    const JsonView sent = message;
    if (sent["method"] && sent["id"] && !reply_to(sent["id"].integer())) throw Error("no answer");
    co_return std::nullopt;
  }

 private:
  // An answer without an id gets the right one, which mutations would seldom hit.
  bool reply_to(int64_t id) {
    if (replies_.empty()) return false;
    json::value reply = replies_.front();
    replies_ = replies_.subspan(1);
    if (reply.is_object()) reply.get_object().emplace("id", id);
    if (reply.is_string()) receiver_.on_oversized(reply.get_string());
    bool answered = false;
    for (json::object& message : mcp::parse_messages(to_json(reply))) {
      answered = answered || mcp::answered_id(message) == id;
      receiver_.on_message(std::move(message));
    }
    return answered;
  }

  mcp::Receiver& receiver_;
  std::span<const json::value> replies_;
};

Task<mcp::Agreement> shake_hands(mcp::Session& session) {
  mcp::Handshake handshake({.wire = session.wire()});
  Step step = Step::reconnect;
  for (int steps = 0; step != Step::agreed; ++steps) {
    require(steps < max_handshake_steps);
    if (step == Step::failed) throw Error("{}", handshake.failure());
    try {
      step = step == Step::reconnect
                 ? handshake.on_connected()
                 : handshake.on_answer(co_await session.request({.method = "initialize"}));
    } catch (const Error& error) {
      step = handshake.on_loss(error.what());
    }
  }
  const std::string& version = handshake.agreement().version;
  require(version == mcp::modern_version || std::ranges::contains(mcp::legacy_versions, version));
  session.speak(version);
  co_return handshake.agreement();
}

void check_tools(const mcp::Catalog& catalog) {
  const tools::Toolbox toolbox(std::make_shared<mcp::Offerings>(
      1, mcp::Offering{{.name = "box"}, std::make_shared<mcp::Catalog>(catalog)}));
  for (const tools::Tool& tool : toolbox.tools()) {
    require(toolbox.named(tool.name) == &tool && !tool.name.empty() && tool.name.size() <= 64);
    require(std::ranges::all_of(tool.name,
                                [](char c) { return c == '_' || tools::is_alphanumeric(c); }));
    require(is_utf8(tool.declaration) && parse_deep(tool.declaration).is_object());
    require(tool.original->read_only || tool.permission == tools::Permission::ask);
  }
}

Task<> call(mcp::Session& session, const mcp::Catalog& catalog, json::object params) {
  mcp::Reply reply;
  auto answer = co_await mcp::perform(
      session, catalog,
      {.method = "tools/call",
       .params = std::move(params),
       .on_progress = [](const mcp::Progress& progress) { require(is_utf8(progress.message)); },
       .refused_input = &reply.problem});
  if (answer) {
    reply.result = std::move(*answer);
  } else {
    reply = {.outcome = mcp::Reply::Outcome::rejected, .problem = answer.error().message};
  }
  require(tools::describe(reply, false).images.empty());
  const tools::ResultText result = tools::describe(reply, true);
  require(!result.text.empty() && is_utf8(result.text));
  require(is_utf8(tools::Shelf().cut(result.text, 60, "owner")));
}

Task<> converse(JsonView input) {
  const auto open = [&](mcp::Receiver& receiver) {
    return std::make_unique<ScriptedServer>(receiver, input["replies"].array());
  };
  mcp::Session session(co_await asio::this_coro::executor,
                       input["http"].boolean() ? mcp::Wire::http : mcp::Wire::stdio, open, {},
                       [] {});
  try {
    const mcp::Agreement agreement = co_await shake_hands(session);
    const auto catalog = (co_await mcp::fetch_catalog(session, agreement)).value_or(mcp::Catalog());
    check_tools(catalog);
    for (const mcp::Tool& tool : catalog.tools) {
      co_await call(session, catalog,
                    {{"name", tool.name}, {"arguments", input["arguments"].object()}});
    }
  } catch (const Error& error) {
    require(is_utf8(error.what()));
  }
  co_await session.close();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const json::value input = parse_deep(as_text(data, size));
  static asio::io_context context;
  asio::co_spawn(context, converse(input), [](const std::exception_ptr& thrown) {
    if (thrown) std::rethrow_exception(thrown);
  });
  context.restart();
  context.run();
  return 0;
}

}  // namespace
}  // namespace mcpd::fuzz
