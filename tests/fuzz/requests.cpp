// A chat from its request to the bytes of its replies: through a codec, recall, the turn and
// storage. Input: {"path", "body", "context", "prompt_mode", "chunks", "result", "answers"}.
// Ollama sends `chunks`, every call gives `result`, and each of `answers` starts another turn.

#include "base/event_splitter.h"
#include "base/text.h"
#include "proxy/dialects/dialect.h"
#include "proxy/loop/store.h"
#include "proxy/loop/turn.h"
#include "tests/fuzz/fuzz.h"

namespace mcpd::fuzz {
namespace {

using namespace loop;

constexpr size_t max_turns = 4;
constexpr int max_actions = 200;
constexpr Store::Time now{};
constexpr Store::Limits limits{.age = std::chrono::hours(1), .bytes = 1 << 30};

// `read` and `write` run unasked, `erase` asks, and `burn` is denied.
std::shared_ptr<const tools::Toolbox> make_toolbox() {
  const json::value schema = parse_deep(R"({"properties": {"n": {"type": "integer"}}})");
  const mcp::Catalog catalog{.tools = {{"read", "Reads.", schema, true, false},
                                       {"write", "Writes.", schema},
                                       {"erase", std::string(2000, 'e'), schema},
                                       {"burn", "Burns.", schema}}};
  return std::make_shared<tools::Toolbox>(std::make_shared<mcp::Offerings>(
      1, mcp::Offering{{.name = "box", .policy = {.deny = {"burn"}, .allow = {"write"}}},
                       std::make_shared<mcp::Catalog>(catalog)}));
}

// What ChatRequest promises the loop, and the loop Ollama.
void check_messages(const json::array& messages) {
  for (const JsonView message : messages) {
    require(message["content"].value().is_string());
    require(to_lower(message["role"].text()) == message["role"].text());
    for (const JsonView call : message["tool_calls"].array()) {
      require(call["function"]["arguments"].value().is_object());
    }
  }
}

// Encodes the reply, and keeps what a frontend would send back.
struct Client final : Sink {
  explicit Client(dialects::Encoder& encoder) : encoder(encoder) {}

  void start(std::string_view model) override { encoder.start(model); }
  void delta(const Delta& delta) override {
    encoder.delta(delta, bytes);
    content += delta.content;
  }
  void finish(const Finish& finish) override { encoder.finish(finish, bytes); }
  void fail(const Failure& failure) override {
    if (!bytes.empty()) encoder.fail(failure, bytes);
  }
  Task<> flush() override { co_return; }

  void check_bytes() const {
    if (encoder.content_type().contains("event-stream")) {
      EventSplitter events(bytes.size());
      events.feed(bytes);
      while (const auto event = events.next()) {
        require(event->data == "[DONE]" || parse_deep(event->data).is_object());
      }
    } else {
      for (const auto line : split(bytes, '\n')) require(parse_deep(line).is_object());
    }
  }

  dialects::Encoder& encoder;
  std::string bytes;
  std::string content;
};

class Chat {
 public:
  Chat(JsonView input, Store& store)
      : input_(input), store_(store), chunks_(input["chunks"].array()) {
    if (!input["prompt_mode"].boolean()) return;
    settings_ = {.tool_mode = config::ToolMode::prompt, .activity = config::Activity::content};
  }

  // Returns the assistant's message, or nothing after a failure.
  std::optional<json::object> take_turn(ChatRequest request, Client& client) {
    static const auto toolbox = make_toolbox();
    Conversation conversation(std::move(request.messages), caller_);
    Found found;
    store_.find(wanted_for(conversation), now, limits, found);
    Recalled recalled = recall(conversation, std::move(found));
    may_erase_ = !recalled.granted.empty() || recalled.answer == approval::Answer::yes ||
                 recalled.answer == approval::Answer::always;
    if (recalled.question) require(recalled.question->reference == open_question_);

    Narrator narrator(client, settings_.activity);
    client.start(request.model);
    const int64_t context = std::clamp<int64_t>(input_["context"].integer(4096), 1, 1 << 20);
    Turn turn({.request = std::move(request),
               .recalled = std::move(recalled),
               .caller = caller_,
               .chat = settings_,
               .model = {.tools = true, .context = context},
               .toolbox = toolbox,
               .shelf = shelf_,
               .on_not_run = [](const Call&) {}},
              narrator);
    Action last = play(turn);
    if (const auto* failure = std::get_if<Failure>(&last)) {
      client.fail(*failure);
      return std::nullopt;
    }
    const End& end = std::get<End>(last);
    remember(end, conversation, narrator.content());
    client.finish(end.finish);
    return json::object{
        {"role", "assistant"}, {"content", client.content}, {"tool_calls", end.client_calls}};
  }

 private:
  Action play(Turn& turn) {
    Action action = turn.start();
    for (int count = 0;; ++count) {
      require(count < max_actions);
      if (const auto* ask = std::get_if<AskModel>(&action)) {
        const json::value body = parse_deep(ask->body);
        require(JsonView(body)["stream"].boolean());
        check_messages(JsonView(body)["messages"].array());
        action = play_round(turn);
      } else if (std::holds_alternative<RankTools>(action)) {
        action = turn.on_ranking({});
      } else if (std::holds_alternative<RunCalls>(action)) {
        action = run_calls(turn);
      } else {
        return action;
      }
    }
  }

  Action play_round(Turn& turn) {
    try {
      while (!chunks_.empty()) {
        const std::string line = to_json(chunks_.front());
        chunks_ = chunks_.subspan(1);
        if (auto next = turn.on_chunk(ollama::Chunk(line))) return std::move(*next);
      }
      return turn.on_failure({.message = "the reply was cut off"});
    } catch (const Error& error) {
      return turn.on_failure({500, error.what(), "{}"});
    }
  }

  Action run_calls(Turn& turn) {
    for (Call& call : turn.calls()) {
      if (call.step != Call::Step::run) continue;
      require(call.tool == "read" || call.tool == "write" || (call.tool == "erase" && may_erase_));
      turn.note_started(call);
      call.result.text = fmt::format("{0}{0}{0}{0}.", valid_utf8(input_["result"].text()));
      call.step = Call::Step::nothing;
    }
    return turn.on_results();
  }

  void remember(const End& end, const Conversation& conversation, std::string_view content) {
    if (end.question) {
      open_question_ = end.question->reference;
      store_.add(*end.question, conversation.binding(conversation.messages().size()), now);
    } else {
      const auto key = conversation.key_of_reply(content, end.client_calls);
      store_.add(std::array{Store::Row::for_reply(key, end.record)}, now);
    }
  }

  JsonView input_;
  Store& store_;
  std::span<const json::value> chunks_;
  Caller caller_;
  config::Chat settings_;
  tools::Shelf shelf_;
  std::string open_question_;
  bool may_erase_ = false;
};

void run_chat(const dialects::Dialect& dialect, JsonView input) {
  static Store store({});
  store.prune(now + 2 * limits.age, limits);
  Chat chat(input, store);
  const std::string body = to_json(input["body"].value());
  const json::array& answers = input["answers"].array();
  json::array later_messages;
  for (size_t turn = 0; turn < max_turns; ++turn) {
    auto decoded = dialect.decode(body);
    if (!decoded) return;
    json::array& messages = decoded->request.messages;
    require(!messages.empty());
    check_messages(messages);
    messages.insert(messages.end(), later_messages.begin(), later_messages.end());

    Client client(*decoded->encoder);
    const auto reply = chat.take_turn(std::move(decoded->request), client);
    client.check_bytes();
    if (!reply || turn == answers.size()) return;
    later_messages.push_back(*reply);
    later_messages.push_back(
        json::object{{"role", reply->at("tool_calls").as_array().empty() ? "user" : "tool"},
                     {"content", JsonView(answers[turn]).text()}});
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const json::value input = parse_deep(as_text(data, size));
  const auto* dialect = dialects::find_dialect(JsonView(input)["path"].text(), "ollama/0.24.0");
  if (!dialect) return -1;
  try {
    run_chat(*dialect, input);
  } catch (const LimitError&) {
    require(!parse_json(to_json(JsonView(input)["body"].value())));
  }
  return 0;
}

}  // namespace
}  // namespace mcpd::fuzz
