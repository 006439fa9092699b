#pragma once

#include "proxy/loop/transcript.h"
#include "proxy/ollama/models.h"
#include "proxy/tools/offer.h"

namespace mcpd::loop {

// Keeps the current turn within the model's context, with room to answer. Sizes are estimates,
// which a ratio that is measured on each reply turns into the model's own tokens.
class Budget {
 public:
  Budget(const ollama::Model& model, int64_t num_predict, Transcript& transcript,
         tools::Offer& offer, Transcript::Cut cut);

  // Our system text, but for the offer's.
  void set_instructions(int64_t tokens) { instructions_ = tokens; }

  // The most that our tools and their index may take now.
  int64_t tool_share() const;
  // How much each of `count` new results may take when there is not room for all of them.
  int64_t page_tokens(int64_t count) const;
  // Cuts new results before they are added, leaving room for the rounds to come.
  void fit_new_results(Calls& calls);
  // Makes things give way: older results, the thinking of this turn's rounds, the index, this
  // turn's results, and last our tools.
  void fit();
  // Whether this turn's rounds have left no room for another.
  bool is_spent();
  // In place of `fit`, for a last round without tools.
  void fit_summary();

  // Whether Ollama should refuse the prompt rather than cut it, because we expect all of it to fit
  // and have made it longer.
  bool is_strict() const { return strict_; }
  // Ollama did refuse it.
  void assume_denser();
  // Ollama counted the prompt.
  void correct(int64_t prompt_tokens);
  // Set once that has changed the ratio.
  std::optional<double> measured_ratio() const { return measured_ratio_; }

 private:
  int64_t estimated(int64_t real_tokens) const;
  int64_t overhead() const;
  // For all tools and messages.
  int64_t prompt_room() const;
  // For our tools and this turn's results.
  int64_t room() const;
  int64_t free_for_results() const;
  void fit_older(int64_t tool_tokens);

  Transcript& transcript_;
  tools::Offer& offer_;
  Transcript::Cut cut_;
  int64_t context_;
  int64_t answer_room_;
  int64_t preamble_;
  int64_t instructions_ = 0;
  double ratio_;
  std::optional<double> measured_ratio_;
  bool ratio_is_guess_ = false;
  bool strict_ = false;
  int64_t comparable_estimate_ = 0;  // of the last prompt, if Ollama's count can be set against it
};

}  // namespace mcpd::loop
