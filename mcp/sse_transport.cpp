#include "mcp/http_endpoint.h"

namespace mcpd::mcp {
namespace {

// One long GET carries everything from the server. Its first event says where to POST.
class SseTransport final : public Transport {
 public:
  SseTransport(const config::Launch& launch, Receiver& receiver)
      : endpoint_(launch), receiver_(receiver) {}

  Task<> run() override {
    try {
      co_await receive();
    } catch (const Error&) {
      failure_ = std::current_exception();
      changed_.notify();
      throw;
    }
  }

  Task<std::optional<Fault>> send(const json::object& message, http::Headers) override {
    while (target_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      co_await changed_.wait();
    }
    const std::string body = to_json(message);
    http::Response response =
        co_await endpoint_.send({.method = "POST",
                                 .target = target_,
                                 .headers = {{"Content-Type", "application/json"}},
                                 .body = body});
    if (!succeeded(response)) co_return co_await read_refusal(response);
    co_await finish(response);
    co_return std::nullopt;
  }

  Task<> close() override { co_return; }

 private:
  Task<> receive() {
    http::Response response = co_await endpoint_.send(
        {.target = endpoint_.url().target, .headers = {{"Accept", "text/event-stream"}}});
    if (!is_event_stream(response)) {
      throw Error("its reply (HTTP {}) was not an event stream", response.status());
    }
    EventSplitter events(max_message_bytes);
    while (const auto event = co_await next_event(response, events)) {
      if (event->too_long) {
        receiver_.on_oversized(event->data);
      } else if (event->type == "endpoint") {
        target_ = endpoint_.target_of(event->data);
        changed_.notify();
      } else if (event->type == "message") {
        for (auto& message : parse_messages(event->data)) receiver_.on_message(std::move(message));
      }
    }
    throw Error("it closed its event stream");
  }

  HttpEndpoint endpoint_;
  Receiver& receiver_;
  std::string target_;
  std::exception_ptr failure_;
  Signal changed_;
};

}  // namespace

std::unique_ptr<Transport> open_sse(const config::Launch& launch, Receiver& receiver) {
  return std::make_unique<SseTransport>(launch, receiver);
}

}  // namespace mcpd::mcp
