#include "proxy/loop/turn_runner.h"

#include "base/text.h"
#include "proxy/loop/activity.h"
#include "proxy/loop/background.h"
#include "proxy/loop/call_runner.h"
#include "proxy/loop/stopwatch.h"
#include "proxy/ollama/embed.h"

namespace mcpd::loop {
namespace {

void apply_defaults(ChatRequest& request, const config::Ollama& defaults) {
  if (request.model.empty()) request.model = defaults.model;
  if (!defaults.num_ctx) return;
  json::value& options = request.fields["options"];
  if (options.is_null()) options.emplace_object();
  if (options.is_object() && !JsonView(options)["num_ctx"]) {
    options.get_object()["num_ctx"] = *defaults.num_ctx;
  }
}

config::Activity activity_channel(const ChatRequest& request, config::Activity chosen) {
  const JsonView fields = request.fields;
  const bool usable = chosen == config::Activity::thinking
                          ? request.accepts_thinking && fields["think"].boolean(true)
                          : !request.has_format();
  return usable ? chosen : config::Activity::off;
}

const std::shared_ptr<const tools::Toolbox>& empty_toolbox() {
  static const auto toolbox =
      std::make_shared<const tools::Toolbox>(std::make_shared<const mcp::Offerings>());
  return toolbox;
}

}  // namespace

TurnRunner::TurnRunner(Services& services, Caller caller, Sink& sink)
    : services_(services),
      caller_(std::move(caller)),
      sink_(sink),
      config_(services.config),
      upstream_(services.upstream),
      report_{
          .time = std::chrono::system_clock::now(), .api = caller_.api, .outcome = "cancelled"} {
  ++services_.history.active_turns;
}

TurnRunner::~TurnRunner() {
  if (turn_) {
    report_.prompt_tokens = turn_->prompt_tokens();
    report_.tools_offered = static_cast<int64_t>(turn_->tools_offered());
    if (const auto ratio = turn_->token_ratio()) {
      services_.models.set_token_ratio(report_.model, *ratio);
    }
    if (!turn_->servers().empty()) {
      services_.memory.keep_servers(conversation_->key_before(conversation_->messages().size()),
                                    turn_->servers(), memory_mode_);
    }
  }
  report_.model = abbreviate(valid_utf8(report_.model), 256);
  report_.duration = std::chrono::round<std::chrono::microseconds>(Clock::now() - start_);
  log::debug("turn of {} {} after {} ms", report_.model, report_.outcome,
             report_.duration.count() / 1000);
  --services_.history.active_turns;
  services_.history.add(std::move(report_));
}

Task<> TurnRunner::run(ChatRequest request) {
  try {
    co_await play(std::move(request));
  } catch (...) {
    // As when the daemon stops. An SDK would retry a connection that is merely dropped.
    const Failure stopped{424, "ollama-mcpd stopped before the reply was complete."};
    sink_.fail(turn_ ? turn_->effects().qualify(stopped) : stopped);
    throw;
  }
  co_await sink_.flush();
}

Task<> TurnRunner::play(ChatRequest request) {
  std::optional<Action> action;
  try {
    action = co_await prepare(std::move(request));
  } catch (const Error& error) {
    action = to_failure(error);
  }
  while (action) {
    action = co_await std::visit([this](auto& next) { return perform(std::move(next)); }, *action);
  }
}

// If Ollama will not describe the model, the chat goes to it bare, and gets its exact error.
Task<ollama::Model> TurnRunner::look_up_model(const ChatRequest& request) {
  try {
    co_return co_await services_.models.lookup(*upstream_, request.model, request.fields,
                                               caller_.upstream_headers);
  } catch (const ollama::Refusal& refusal) {
    log::debug("no tools for {}: {}", request.model, refusal.what());
    narrator_->report_later(activity::unknown_model(refusal.status));
    co_return ollama::Model{.tools = true};
  }
}

Task<Action> TurnRunner::prepare(ChatRequest request) {
  apply_defaults(request, config_->ollama);
  report_.model = request.model;
  static const config::Chat bare;
  const config::Chat& configured = config_->chat_for(request.model);
  is_background_ = caller_.background || is_background(request, configured);
  const config::Chat& chat = is_background_ ? bare : configured;
  memory_mode_ = chat.memory;
  narrator_.emplace(sink_, activity_channel(request, chat.activity));

  ollama::Model model = co_await look_up_model(request);
  report_.context_tokens = model.context;
  vision_ = model.vision;
  if (request.thinking_is_optional && !model.thinking) request.fields.erase("think");

  const bool no_tools = request.tool_choice.kind == ToolChoice::Kind::none;
  if (no_tools) request.tools.clear();
  toolbox_ = empty_toolbox();
  if (!no_tools && !is_background_ && model.context > 0) {
    co_await services_.pool.settle();
    toolbox_ = services_.toolbox();
    report_missing_tools();
  }

  conversation_.emplace(std::move(request.messages), caller_);
  Found found;
  if (!is_background_) found = co_await services_.memory.find(wanted_for(*conversation_));
  log::debug("turn of {} on {}: {} messages, {} replies recalled, context {}{}", request.model,
             caller_.api, conversation_->messages().size(), found.records.size(), model.context,
             is_background_ ? ", in the background" : "");

  sink_.start(request.model);
  turn_.emplace(Turn::Setup{.request = std::move(request),
                            .recalled = recall(*conversation_, std::move(found)),
                            .caller = caller_,
                            .chat = chat,
                            .model = std::move(model),
                            .toolbox = toolbox_,
                            .shelf = services_.shelf,
                            .owner = conversation_->scope(),
                            .on_not_run = [this](const Call& call) { note_not_run(call); }},
                *narrator_);
  co_return turn_->start();
}

void TurnRunner::report_missing_tools() {
  const tools::Scope scope(caller_.tool_scope);
  for (const std::string& server : services_.pool.unavailable()) {
    if (scope.includes_server(server)) narrator_->report_later(activity::unavailable(server));
  }
  const auto in_scope = [&](const tools::Tool& tool) { return scope.includes(tool); };
  if (!caller_.tool_scope.empty() && std::ranges::none_of(toolbox_->tools(), in_scope)) {
    narrator_->report_later(activity::empty_scope(caller_.tool_scope));
  }
}

void TurnRunner::note_not_run(const Call& call) {
  const std::string name = call.server.empty() ? call.name : call.path();
  log::debug("call {}: {}, not run", abbreviate(name, 256), call.decision);
  narrator_->report_later(activity::not_run(name, call.decision));
  services_.audit.write({caller_, report_.model, call, "not_run"}, config_->state);
}

Task<std::optional<Action>> TurnRunner::perform(AskModel action) {
  log::debug("asking {}: {} bytes, {} of our tools", report_.model, action.body.size(),
             turn_->tools_offered());
  const Stopwatch watch(report_, start_);
  std::optional<ollama::ChatStream> stream;
  while (true) {
    try {
      if (!stream) stream.emplace(co_await send(std::exchange(action, {})));
      co_await stream->read();
      while (const auto chunk = stream->next()) {
        auto next = turn_->on_chunk(*chunk);
        if (!next) continue;
        if (chunk->is_last()) co_await stream->drain();
        co_return next;
      }
    } catch (const Error& error) {
      log::debug("the round failed: {}", error.what());
      Failure failure = to_failure(error);
      if (is_missing_capability(failure)) services_.models.forget();
      co_return turn_->on_failure(std::move(failure));
    }
    co_await sink_.flush();
  }
}

Task<http::Response> TurnRunner::send(AskModel action) {
  if (action.unload_first) {
    co_await upstream_->ask("/api/chat", json::object{{"model", report_.model}, {"keep_alive", 0}},
                            caller_.upstream_headers);
  }
  co_return co_await upstream_->post("/api/chat", action.body, caller_.upstream_headers);
}

Task<std::optional<Action>> TurnRunner::perform(RankTools action) {
  const std::string& model = config_->ollama.embedding_model;
  tools::Embedder embedder{model, [upstream = upstream_, model](std::vector<std::string> texts) {
                             return ollama::embed(upstream, model, std::move(texts));
                           }};
  co_return turn_->on_ranking(
      co_await services_.search.rank(toolbox_, std::move(action.query), std::move(embedder)));
}

Task<std::optional<Action>> TurnRunner::perform(RunCalls action) {
  narrator_->release_reports();
  CallRunner runner(
      {services_, *turn_, *narrator_, sink_, caller_, config_->state, report_, start_, vision_},
      std::move(action.reference));
  co_await runner.run();
  co_return turn_->on_results();
}

Task<std::optional<Action>> TurnRunner::perform(End action) {
  if (action.question) {
    co_await services_.memory.keep_question(
        std::move(*action.question), conversation_->binding(conversation_->messages().size()),
        memory_mode_);
    report_.outcome = "asked";
  } else {
    // A turn that waits for the client's results is not over: the model would call ours again.
    if (memory_mode_ == config::Memory::off && action.client_calls.empty()) {
      action.record.messages.clear();
    }
    if (!is_background_) {
      services_.memory.keep_reply(
          conversation_->key_of_reply(narrator_->content(), action.client_calls), action.record,
          memory_mode_);
    }
    report_.outcome = action.client_calls.empty() ? "answered" : "client_calls";
  }
  sink_.finish(action.finish);
  co_return std::nullopt;
}

Task<std::optional<Action>> TurnRunner::perform(Failure action) {
  report_.outcome = "failed";
  if (action.upstream_body.empty() || action.status >= 500) {
    log::warn("a chat failed: {}", action.message);
  }
  sink_.fail(action);
  co_return std::nullopt;
}

}  // namespace mcpd::loop
