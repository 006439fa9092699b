#pragma once

#include <map>

#include "proxy/loop/approval.h"
#include "proxy/loop/record.h"
#include "proxy/loop/round.h"

namespace mcpd::loop {

// Decides what becomes of each call in a turn: run it, ask about it, hand it to the client, or
// tell the model what is wrong with it.
class Referee {
 public:
  Referee(const tools::Offer& offer, Names servers, Names granted, bool can_ask)
      : offer_(offer),
        servers_(std::move(servers)),
        granted_(std::move(granted)),
        can_ask_(can_ask) {}

  Call judge(Round::Request request);
  // Judges a question's calls again, now that the user has answered and the config may have
  // changed.
  Calls judge_answer(Question& question, approval::Answer answer, const tools::Toolbox& toolbox,
                     const tools::Scope& scope);

  // To be told of each call's result.
  void note_result(const Call& call);
  // To be told that a call has been sent.
  void note_started(const Call& call);

  // Whose results the chat holds.
  const Names& servers() const { return servers_; }
  // Whether the model keeps making a call whose result does not change.
  bool is_stuck() const { return stuck_; }
  // What the reply should say about calls that could not be asked about.
  const Names& advice() const { return advice_; }

 private:
  struct Repeats {
    size_t result_hash = 0;
    int count = 0;
  };

  void apply_policy(Call& call);
  bool needs_approval(const tools::Tool& tool) const;
  void apply_answer(Call& call, approval::Answer answer, bool expired);

  const tools::Offer& offer_;
  Names servers_;
  Names granted_;
  Names advice_;
  std::map<std::string, Repeats> repeats_;
  bool can_ask_;
  bool stuck_ = false;
};

}  // namespace mcpd::loop
