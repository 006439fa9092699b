#pragma once

#include "proxy/loop/services.h"
#include "proxy/loop/turn.h"

namespace mcpd::loop {

// Runs the calls of one round, and shows and audits each.
class CallRunner {
 public:
  struct Context {
    Services& services;
    Turn& turn;
    Narrator& narrator;
    Sink& sink;
    const Caller& caller;
    const config::State& settings;
    TurnReport& report;
    Clock::time_point turn_start;
    bool vision;
  };

  // With a `reference`, each call starts at most once, however often its question is answered.
  CallRunner(Context context, std::string reference)
      : context_(context), reference_(std::move(reference)) {}

  Task<> run();

 private:
  Task<> run_in_order();
  Task<> flush_reports();
  Task<> run_once(size_t position);
  Task<> send(Call& call);
  void report(std::string_view line);
  void audit(const Call& call, std::string_view outcome, Clock::duration duration = {});

  Context context_;
  std::string reference_;
  Signal changed_;
  bool unflushed_ = false;
  bool finished_ = false;
};

}  // namespace mcpd::loop
