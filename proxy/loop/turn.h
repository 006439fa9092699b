#pragma once

#include <variant>

#include "proxy/loop/failures.h"
#include "proxy/loop/prompt.h"
#include "proxy/loop/referee.h"
#include "proxy/loop/totals.h"

namespace mcpd::loop {

// Stream this request from Ollama into `on_chunk`, or its failure into `on_failure`.
struct AskModel {
  std::string body;
  // After a parser error Ollama may hang on the model's next request, until it is unloaded.
  bool unload_first = false;
};

// Rank the tools, for `on_ranking`.
struct RankTools {
  std::string query;
};

// Give each of `calls()` whose step is `run` its result, then call `on_results`.
struct RunCalls {
  std::string reference;  // of the question that approved them, if there was one
};

// Store this, then send the last event.
struct End {
  Finish finish;
  Record record;
  json::array client_calls;
  std::optional<Question> question;  // stored in place of the record
};

using Action = std::variant<AskModel, RankTools, RunCalls, End, Failure>;

// One turn, from the client's request to our last event, as a machine without I/O: each method
// takes what has happened and returns what to do next. What the user sees goes to the narrator.
class Turn {
 public:
  struct Setup {
    ChatRequest request;  // its messages are in `recalled`
    Recalled recalled;
    const Caller& caller;
    const config::Chat& chat;
    ollama::Model model;
    std::shared_ptr<const tools::Toolbox> toolbox;
    tools::Shelf& shelf;
    std::string owner;  // of what goes on the shelf
    // To be told of each call of a server's or unknown tool that ends without running.
    std::function<void(const Call&)> on_not_run;
  };

  Turn(Setup setup, Narrator& narrator);

  Action start();
  // Returns nothing while the round goes on.
  std::optional<Action> on_chunk(const ollama::Chunk& chunk);
  Action on_failure(Failure failure);
  Action on_ranking(const tools::Ranking& ranking);
  Action on_results();

  Calls& calls() { return calls_; }
  // To be told when a call is sent, or found to have been sent before.
  void note_started(const Call& call);
  // To be told if it then turns out never to have reached its server.
  void note_undelivered(const Call& call) { effects_.note_undelivered(call); }
  const Effects& effects() const { return effects_; }

  const Names& servers() const { return referee_.servers(); }
  size_t tools_offered() const { return offer_.size(); }
  int64_t prompt_tokens() const { return prompt_tokens_; }
  // Set once this turn has measured a new one.
  std::optional<double> token_ratio() const { return budget_.measured_ratio(); }

 private:
  Action resume();
  Action ask_model();
  Action end_round();
  Action end_round_without_calls();
  Action take_calls();
  Action advance_calls();
  Action retry_in_prompt_mode();
  Action ask_user();
  Action answer(std::string_view text);
  Action explain(std::string_view text);
  End end();

  Setup setup_;
  Narrator& narrator_;
  tools::Offer offer_;
  Transcript transcript_;
  Budget budget_;
  Prompt prompt_;
  Referee referee_;

  const bool always_prompt_mode_;
  RoundStyle style_;
  std::optional<Round> round_;
  Calls calls_;
  std::string reference_;  // of the question that `calls_` come from

  int tool_rounds_ = 0;
  bool ranked_ = false;
  bool retried_ = false;
  bool must_unload_ = false;
  bool reported_no_room_ = false;
  Effects effects_;
  Totals totals_;
  int64_t prompt_tokens_ = 0;
};

}  // namespace mcpd::loop
