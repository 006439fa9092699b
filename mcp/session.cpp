#include "mcp/session.h"

#include <ranges>

#include "base/log.h"

namespace mcpd::mcp {
namespace {

constexpr size_t max_posted = 256;
constexpr auto post_timeout = std::chrono::seconds(10);

std::optional<double> read_number(JsonView view) {
  if (!view.value().is_number()) return std::nullopt;
  return view.value().to_number<double>();
}

std::string describe_refusal(JsonView question) {
  std::vector<std::string_view> fields;
  for (const auto& field : question["requestedSchema"]["properties"].object()) {
    fields.emplace_back(field.key());
  }
  const std::string wanted =
      fields.empty() ? "" : excerpt(fmt::format("(fields: {})", fmt::join(fields, ", ")));
  return fmt::format(
      "The server wanted input from the user, which cannot be given during a call, so it was "
      "declined. It asked: \"{}\"{}{}",
      excerpt(question["message"].text()), wanted.empty() ? "" : " ", wanted);
}

}  // namespace

struct Session::Pending {
  Pending(Session& owner, const Request& sent)
      : session(owner), request(sent), id(++owner.last_id_) {
    session.pending_[id] = this;
  }
  ~Pending() { session.pending_.erase(id); }

  Session& session;
  const Request& request;
  int64_t id;
  std::optional<Answer> answer;
  bool oversized = false;
  Signal changed;
};

Session::Session(const Executor& executor, Wire wire, const Open& open, OnInput on_input,
                 std::function<void()> on_doubt)
    : wire_(wire),
      on_input_(std::move(on_input)),
      on_doubt_(std::move(on_doubt)),
      transport_(open(*this)),
      receiver_(executor, receive()),
      sender_(executor, send_posted()) {}

void Session::speak(std::string_view version) {
  modern_ = version == modern_version;
  transport_->speak(version);
}

Task<Answer> Session::request(Request request) {
  if (!alive()) throw Unsent("the connection has ended");
  Pending pending(*this, request);
  json::object meta = modern_ ? modern_meta() : json::object();
  if (request.on_progress) meta["progressToken"] = pending.id;
  if (!meta.empty()) request.params["_meta"] = std::move(meta);
  const json::object message = make_request(pending.id, request.method, std::move(request.params));
  try {
    co_return co_await exchange(message, pending);
  } catch (const SessionExpired&) {
    end(std::current_exception());
    throw;
  } catch (const Error&) {
    if (request.refused_input) on_doubt_();
    throw;
  } catch (...) {
    if (!pending.answer) abandon(pending.id, request.method);
    throw;
  }
}

Task<Answer> Session::exchange(const json::object& message, Pending& pending) {
  if (auto refusal = co_await transport_->send(message, pending.request.headers)) {
    co_return std::unexpected(std::move(*refusal));
  }
  while (!pending.answer && !pending.oversized && alive()) co_await pending.changed.wait();
  if (pending.answer) co_return std::move(*pending.answer);
  if (pending.oversized) throw oversized_answer();
  std::rethrow_exception(ending_);
}

void Session::abandon(int64_t id, std::string_view method) {
  if (method == "initialize" || method == "server/discover") return;
  on_doubt_();
  if (modern_ && wire_ == Wire::http) return;  // the closed stream has said it
  post(make_notification("notifications/cancelled",
                         {{"requestId", id}, {"reason", "The client stopped waiting"}}));
}

Task<> Session::notify(std::string method) {
  const json::object message = make_notification(method);
  co_await transport_->send(message, {});
}

json::object Session::elicit(const json::object& question, std::string& refusal) const {
  if (auto form = on_input_ ? on_input_(question) : std::nullopt) {
    return {{"action", "accept"}, {"content", std::move(*form)}};
  }
  refusal = describe_refusal(question);
  return {{"action", "decline"}};
}

void Session::on_message(json::object message) {
  const JsonView view(message);
  if (const int64_t id = answered_id(view)) {
    on_answer(id, std::move(message));
  } else if (view["method"] && view["id"]) {
    on_request(view);
  } else {
    on_notification(view["method"].text(), view["params"]);
  }
}

void Session::on_answer(int64_t id, json::object message) {
  if (suspects_.erase(id) > 0) blame_oversized();
  const auto found = pending_.find(id);
  if (found == pending_.end() || found->second->answer) return;
  Pending& pending = *found->second;
  if (const JsonView error = JsonView(message)["error"]) {
    pending.answer = std::unexpected(read_fault(error));
  } else {
    json::object* result = message["result"].if_object();
    pending.answer = result ? std::move(*result) : json::object();
  }
  pending.changed.notify();
}

// Its id may be in the part that was dropped. It answered whichever request is left over once the
// others have their answers.
void Session::on_oversized(std::string_view start) {
  if (!start.substr(0, 256).contains("\"result\"")) return;
  suspects_.clear();
  for (const auto& [id, pending] : pending_) {
    if (!pending->answer && pending->request.method != "subscriptions/listen") suspects_.insert(id);
  }
  blame_oversized();
}

void Session::blame_oversized() {
  if (suspects_.size() != 1) return;
  if (const auto found = pending_.find(*suspects_.begin()); found != pending_.end()) {
    found->second->oversized = true;
    found->second->changed.notify();
  }
  suspects_.clear();
}

void Session::on_notification(std::string_view method, JsonView params) {
  if (method == "notifications/progress") {
    const auto found = pending_.find(params["progressToken"].integer());
    if (found == pending_.end() || !found->second->request.on_progress) return;
    found->second->request.on_progress({.done = read_number(params["progress"]).value_or(0),
                                        .total = read_number(params["total"]),
                                        .message = excerpt(params["message"].text())});
  } else if (method == "notifications/cancelled") {
    // The one request of ours that a server may end this way.
    const auto found = pending_.find(params["requestId"].integer());
    if (found != pending_.end() && found->second->request.method == "subscriptions/listen") {
      on_answer(found->first, {});
    }
  } else if (method == "notifications/tools/list_changed" ||
             method == "notifications/resources/list_changed" ||
             method == "notifications/subscriptions/acknowledged") {  // a change may precede it
    on_doubt_();
  }
}

void Session::on_request(JsonView message) {
  json::object response{{"jsonrpc", "2.0"}, {"id", message["id"].value()}};
  if (message["method"].text() == "ping") {
    response["result"] = json::object();
  } else if (message["method"].text() == "elicitation/create") {
    response["result"] = on_elicitation(message["params"].object());
  } else {
    response["error"] = {{"code", Fault::unknown_method}, {"message", "Method not found"}};
  }
  post(std::move(response));
}

json::object Session::on_elicitation(const json::object& question) {
  std::string refusal;
  json::object response = elicit(question, refusal);
  std::vector<std::string*> callers;
  for (const Pending* pending : pending_ | std::views::values) {
    if (pending->request.refused_input) callers.push_back(pending->request.refused_input);
  }
  if (refusal.empty()) return response;
  // The question does not name its call, and one chat must not read what was meant for another.
  if (callers.size() > 1) {
    refusal = "The server wanted input from the user for this call or another, and was declined.";
  }
  for (std::string* caller : callers) *caller = refusal;
  return response;
}

// Sends in the background. A server that asks faster than it listens loses answers.
void Session::post(json::object message) {
  if (posted_.size() < max_posted) posted_.push_back(std::move(message));
  changed_.notify();
}

Task<> Session::send_posted() {
  for (;; posted_.pop_front()) {
    while (posted_.empty()) co_await changed_.wait();
    try {
      co_await within(post_timeout, transport_->send(posted_.front(), {}));
    } catch (const Error& error) {
      log::debug("a message to a server was lost: {}", error.what());
    }
  }
}

Task<> Session::receive() {
  try {
    co_await transport_->run();
  } catch (const Error&) {
    end(std::current_exception());
  }
}

void Session::end(std::exception_ptr why) {
  if (alive()) ending_ = std::move(why);
  changed_.notify();
  for (Pending* pending : pending_ | std::views::values) pending->changed.notify();
}

Task<> Session::until_ended() {
  while (alive()) co_await changed_.wait();
  std::rethrow_exception(ending_);
}

Task<> Session::close() {
  end(std::make_exception_ptr(Error("it was stopped")));
  for (Job* job : {&receiver_, &sender_}) {
    job->cancel();
    co_await job->join();
  }
  co_await transport_->close();
}

}  // namespace mcpd::mcp
