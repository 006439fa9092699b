#pragma once

#include "proxy/loop/services.h"
#include "proxy/loop/turn.h"

namespace mcpd::loop {

// Does what one Turn decides.
class TurnRunner {
 public:
  TurnRunner(Services& services, Caller caller, Sink& sink);
  // Records the turn, also when it was cancelled.
  ~TurnRunner();
  TurnRunner(const TurnRunner&) = delete;
  TurnRunner& operator=(const TurnRunner&) = delete;

  Task<> run(ChatRequest request);

 private:
  Task<> play(ChatRequest request);
  Task<Action> prepare(ChatRequest request);
  Task<ollama::Model> look_up_model(const ChatRequest& request);
  void report_missing_tools();
  void note_not_run(const Call& call);

  // Each returns the next action, or nothing after the last event.
  Task<std::optional<Action>> perform(AskModel action);
  Task<std::optional<Action>> perform(RankTools action);
  Task<std::optional<Action>> perform(RunCalls action);
  Task<std::optional<Action>> perform(End action);
  Task<std::optional<Action>> perform(Failure action);
  Task<http::Response> send(AskModel action);

  Services& services_;
  const Caller caller_;
  Sink& sink_;
  const std::shared_ptr<const config::Config> config_;
  const std::shared_ptr<ollama::Upstream> upstream_;
  const Clock::time_point start_ = Clock::now();
  TurnReport report_;

  config::Memory memory_mode_ = config::Memory::off;
  bool is_background_ = false;
  bool vision_ = false;
  std::shared_ptr<const tools::Toolbox> toolbox_;
  std::optional<Conversation> conversation_;
  std::optional<Narrator> narrator_;
  std::optional<Turn> turn_;
};

}  // namespace mcpd::loop
