#include "mcp/connector.h"

namespace mcpd::mcp {
namespace {

using Step = Handshake::Step;

// Short enough that a server which ignores the probe is still ready for the first chat.
constexpr auto glance_time = std::chrono::milliseconds(1500);

}  // namespace

Connector::Connector(config::Launch launch, Watcher& watcher, OnInput on_input,
                     std::function<void()> on_doubt)
    : launch_(std::move(launch)),
      watcher_(watcher),
      on_input_(std::move(on_input)),
      on_doubt_(std::move(on_doubt)),
      known_{.wire = launch_.url ? Wire::http : Wire::stdio} {}

Task<> Connector::connect() {
  Handshake handshake(known_);
  for (Step step = Step::reconnect; step != Step::agreed;) {
    if (step == Step::reconnect) {
      co_await open(handshake.wire());
      step = handshake.on_connected();
    }
    step = co_await ask(handshake, step);
    if (step == Step::agreed || step == Step::failed) known_ = handshake.acquaintance();
    if (step == Step::failed) throw Error("{}", handshake.failure());
  }
  agreement_ = handshake.agreement();
  session_->speak(agreement_.version);
  if (known_.legacy) co_await session_->notify("notifications/initialized");
}

Task<> Connector::disconnect() {
  if (session_) co_await session_->close();
  session_.reset();
}

Task<> Connector::open(Wire wire) {
  co_await disconnect();
  const Executor executor = co_await asio::this_coro::executor;
  const auto open_transport = [&](Receiver& receiver) {
    if (wire == Wire::http) return open_http(launch_, receiver);
    if (wire == Wire::sse) return open_sse(launch_, receiver);
    return open_stdio(executor, launch_, receiver, watcher_, output_);
  };
  session_ = std::make_shared<Session>(executor, wire, open_transport, on_input_, on_doubt_);
}

Task<Step> Connector::ask(Handshake& handshake, Step step) {
  const bool legacy = step == Step::initialize;
  session_->speak(legacy ? "" : modern_version);
  Task<Answer> asking =
      session_->request(legacy ? Request{.method = "initialize", .params = initialize_params()}
                               : Request{.method = "server/discover"});
  try {
    if (step != Step::glance) co_return handshake.on_answer(co_await std::move(asking));
    const auto answer = co_await within(glance_time, std::move(asking));
    co_return answer ? handshake.on_answer(*answer) : handshake.on_silence();
  } catch (const NeedsUser&) {
    throw;
  } catch (const Error& error) {
    co_return handshake.on_loss(error.what());
  }
}

}  // namespace mcpd::mcp
