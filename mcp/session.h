#pragma once

#include <deque>
#include <map>
#include <set>

#include "mcp/handshake.h"
#include "mcp/reply.h"
#include "mcp/transport.h"

namespace mcpd::mcp {

struct Request {
  std::string method;
  json::object params;
  http::Headers headers;
  OnProgress on_progress;
  // For a request that acts for a model: gets a sentence about input that was refused meanwhile.
  std::string* refused_input = nullptr;
};

// One connection to a server: pairs requests with answers, and answers what the server asks.
class Session final : Receiver {
 public:
  using Open = std::function<std::unique_ptr<Transport>(Receiver&)>;

  // `on_doubt` is called when the catalog may have changed, or the server may be gone.
  Session(const Executor& executor, Wire wire, const Open& open, OnInput on_input,
          std::function<void()> on_doubt);

  Wire wire() const { return wire_; }
  bool modern() const { return modern_; }
  void speak(std::string_view version);

  // Throws Unsent if the server has not acted on it, and another Error if it may have.
  // Cancelling tells the server.
  Task<Answer> request(Request request);
  Task<> notify(std::string method);

  // The response to an elicitation. Says in `refusal` what was declined, if it was.
  json::object elicit(const json::object& question, std::string& refusal) const;

  bool alive() const { return !ending_; }
  // Waits for the connection to end, and throws why it did.
  Task<> until_ended();

  // Must be awaited to its end before destruction.
  Task<> close();

 private:
  struct Pending;

  void on_message(json::object message) override;
  void on_oversized(std::string_view start) override;
  void on_answer(int64_t id, json::object message);
  void on_notification(std::string_view method, JsonView params);
  void on_request(JsonView message);
  json::object on_elicitation(const json::object& question);
  void blame_oversized();

  Task<Answer> exchange(const json::object& message, Pending& pending);
  void abandon(int64_t id, std::string_view method);
  void post(json::object message);
  Task<> send_posted();
  Task<> receive();
  void end(std::exception_ptr why);

  Wire wire_;
  OnInput on_input_;
  std::function<void()> on_doubt_;
  bool modern_ = false;
  int64_t last_id_ = 0;
  std::map<int64_t, Pending*> pending_;
  // The requests that an oversized message may have answered.
  std::set<int64_t> suspects_;
  std::deque<json::object> posted_;
  std::exception_ptr ending_;
  Signal changed_;
  std::unique_ptr<Transport> transport_;
  Job receiver_;
  Job sender_;
};

}  // namespace mcpd::mcp
