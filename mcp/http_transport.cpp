#include "base/log.h"
#include "base/text.h"
#include "mcp/http_endpoint.h"
#include "mcp/request_headers.h"
#include "mcp/restart_policy.h"

namespace mcpd::mcp {
namespace {

using namespace std::chrono_literals;

constexpr auto default_retry = 1000ms;
constexpr auto min_retry = 50ms;
// In a row, without a new event.
constexpr int max_resumptions = 3;
constexpr auto goodbye_time = 1s;

// Each message is a POST. An answer is that POST's body, as JSON or as a stream of events.
class HttpTransport final : public Transport {
 public:
  HttpTransport(const config::Launch& launch, Receiver& receiver)
      : endpoint_(launch), receiver_(receiver) {}

  // A legacy server may have a stream for what belongs to no request.
  Task<> run() override {
    while (!initialized_) co_await changed_.wait();
    EventSplitter events(max_message_bytes);
    for (RestartPolicy policy;;) {
      const auto start = Clock::now();
      if (!co_await listen(events)) co_await forever();
      co_await sleep_for(std::max<Clock::duration>(policy.on_crash(Clock::now() - start).delay,
                                                   events.retry().value_or(default_retry)));
    }
  }

  Task<std::optional<Fault>> send(const json::object& message, http::Headers headers) override {
    const JsonView view(message);
    const std::string_view method = view["method"].text();
    const std::string body = to_json(message);
    headers.set("Content-Type", "application/json");
    headers.set("Accept", "application/json, text/event-stream");
    if (version_ == modern_version) add_routing_headers(headers, view);
    http::Request request = make("POST", std::move(headers));
    request.body = body;
    request.repeatable = method.ends_with("/list");

    http::Response response = co_await endpoint_.send(std::move(request));
    if (!succeeded(response)) co_return refusal(co_await read_refusal(response));
    if (method == "initialize") session_id_ = response.headers().get("Mcp-Session-Id");
    if (method == "notifications/initialized") {
      initialized_ = true;
      changed_.notify();
    }
    if (!method.empty() && view["id"]) co_await read_answer(response, view["id"].integer());
    co_await finish(response);
    co_return std::nullopt;
  }

  void speak(std::string_view version) override { version_ = version; }

  Task<> close() override {
    if (session_id_.empty()) co_return;
    try {
      co_await within(goodbye_time, endpoint_.send(make("DELETE", {})));
    } catch (const Error& error) {
      log::debug("a session could not be closed: {}", error.what());
    }
  }

 private:
  http::Request make(std::string method, http::Headers headers) const {
    if (!version_.empty()) headers.set("MCP-Protocol-Version", version_);
    if (!session_id_.empty()) headers.set("Mcp-Session-Id", session_id_);
    return {.method = std::move(method),
            .target = endpoint_.url().target,
            .headers = std::move(headers)};
  }

  // The specification says 404 for a forgotten session, and many servers say 400.
  Fault refusal(Fault fault) const {
    const bool forgotten =
        fault.http_status == 404 ||
        (fault.http_status == 400 && to_lower(fault.message).contains("session"));
    if (forgotten && !session_id_.empty()) throw SessionExpired("its session expired");
    return fault;
  }

  Task<> read_answer(http::Response& response, int64_t id) {
    if (is_event_stream(response)) co_return co_await follow_stream(response, id);
    try {
      if (deliver(co_await response.body().read_all(max_message_bytes), id)) co_return;
    } catch (const LimitError&) {
      throw oversized_answer();
    }
    throw Error("its reply (HTTP {}) held no MCP answer; is `url` right?", response.status());
  }

  // A legacy server may end a stream early, and go on with it when asked. Nothing is sent twice.
  Task<> follow_stream(http::Response& response, int64_t id) {
    EventSplitter events(max_message_bytes);
    std::string resumed_at;
    for (int attempts = 0; !co_await read_events(response, events, id); ++attempts) {
      if (std::exchange(resumed_at, events.last_id()) != events.last_id()) attempts = 0;
      if (version_ == modern_version || resumed_at.empty() || attempts == max_resumptions) {
        throw Error("the connection ended before the answer");
      }
      co_await sleep_for(std::max(events.retry().value_or(default_retry), min_retry));
      try {
        response = co_await open_stream(events);
      } catch (const Unsent& error) {
        throw Error("{}", error.what());  // the request itself has been sent
      }
      if (!is_event_stream(response)) throw Error("it would not resume an interrupted answer");
    }
  }

  // Returns false if the server has no such stream. Whether it still lives is left to requests.
  Task<bool> listen(EventSplitter& events) {
    try {
      http::Response response = co_await open_stream(events);
      if (!is_event_stream(response))
        co_return response.status() == 409 || response.status() >= 500;
      co_await read_events(response, events, 0);
    } catch (const Error& error) {
      log::debug("cannot listen to {}: {}", endpoint_.url().origin(), error.what());
    }
    co_return true;
  }

  Task<http::Response> open_stream(EventSplitter& events) {
    events.restart();
    http::Request request = make("GET", {{"Accept", "text/event-stream"}});
    if (!events.last_id().empty()) request.headers.set("Last-Event-ID", events.last_id());
    request.repeatable = true;
    return endpoint_.send(std::move(request));
  }

  // Returns whether the answer to `id` came before the stream ended or broke.
  Task<bool> read_events(http::Response& response, EventSplitter& events, int64_t id) {
    for (;;) {
      std::optional<EventSplitter::Event> event;
      try {
        event = co_await next_event(response, events);
      } catch (const Error&) {
        co_return false;
      }
      if (!event) co_return false;
      if (event->too_long) throw oversized_answer();
      if (event->type == "message" && deliver(event->data, id)) co_return true;
    }
  }

  // Returns whether `text` held the answer to `id`.
  bool deliver(std::string_view text, int64_t id) {
    bool answered = false;
    for (auto& message : parse_messages(text)) {
      answered = answered || (id != 0 && answered_id(message) == id);
      receiver_.on_message(std::move(message));
    }
    return answered;
  }

  HttpEndpoint endpoint_;
  Receiver& receiver_;
  std::string version_;
  std::string session_id_;
  bool initialized_ = false;
  Signal changed_;
};

}  // namespace

std::unique_ptr<Transport> open_http(const config::Launch& launch, Receiver& receiver) {
  return std::make_unique<HttpTransport>(launch, receiver);
}

}  // namespace mcpd::mcp
