#include "proxy/loop/budget.h"

#include "proxy/tools/tokens.h"

namespace mcpd::loop {
namespace {

constexpr int64_t template_tokens = 100;
constexpr int64_t tokens_around_result = 10;
constexpr int64_t cut_notice_tokens = 80;
// Below this, a template's own words would distort the ratio.
constexpr int64_t least_comparable_estimate = 300;
constexpr double least_ratio = 0.6;
constexpr double greatest_ratio = 8;

int64_t answer_room(int64_t context, int64_t num_predict) {
  const int64_t usual = std::min<int64_t>(context / 5, 4096);
  return num_predict > 0 ? std::min(num_predict, usual) : usual;
}

}  // namespace

Budget::Budget(const ollama::Model& model, int64_t num_predict, Transcript& transcript,
               tools::Offer& offer, Transcript::Cut cut)
    : transcript_(transcript),
      offer_(offer),
      cut_(std::move(cut)),
      context_(model.context),
      answer_room_(answer_room(model.context, num_predict)),
      preamble_(tools::estimate_tokens(model.preamble)),
      ratio_(model.token_ratio) {}

int64_t Budget::estimated(int64_t real_tokens) const {
  return static_cast<int64_t>(static_cast<double>(real_tokens) / ratio_);
}

int64_t Budget::overhead() const { return template_tokens + preamble_ + instructions_; }

int64_t Budget::prompt_room() const { return estimated(context_ - answer_room_) - overhead(); }

int64_t Budget::room() const {
  return prompt_room() - offer_.client_tokens() - transcript_.size().fixed;
}

int64_t Budget::free_for_results() const {
  return room() - offer_.tokens() - transcript_.size().results;
}

int64_t Budget::tool_share() const {
  // Tools are of no use if they leave the model nothing of what they returned.
  const Transcript::Size size = transcript_.size();
  const int64_t least_of_results =
      std::min(size.results, size.result_count * cut_notice_tokens + estimated(context_ / 16));
  return std::max<int64_t>(0, std::min(estimated(context_ / 2), room() - least_of_results));
}

int64_t Budget::page_tokens(int64_t count) const {
  return std::max(free_for_results() * 2 / 3, estimated(context_ / 8)) / count;
}

void Budget::fit_new_results(Calls& calls) {
  std::vector<std::pair<int64_t, std::string*>> results;
  int64_t total = 0;
  for (Call& call : calls) {
    if (call.step != Call::Step::nothing) continue;
    results.emplace_back(tools::estimate_tokens(call.result.text), &call.result.text);
    total += results.back().first + tokens_around_result;
  }
  if (total <= std::max(free_for_results(), page_tokens(1))) return;

  offer_.add_read_more();
  offer_.fit(tool_share());
  // Shortest first: what a short one does not need goes to the longer ones.
  std::ranges::stable_sort(results, {}, [](const auto& result) { return result.first; });
  int64_t left = page_tokens(1);
  for (int64_t waiting = std::ssize(results); const auto& [tokens, text] : results) {
    const int64_t share = std::max(left / waiting--, 2 * cut_notice_tokens);
    if (tokens > share) *text = cut_(std::move(*text), share);
    left -= std::min(tokens, share);
  }
}

void Budget::fit() {
  offer_.fit(tool_share());
  if (const int64_t free = free_for_results(); free < 0) {
    offer_.squeeze(std::max(offer_.tokens() + free, offer_.tokens_without_index()));
  }
  if (free_for_results() < 0 && transcript_.size().results > 0) {
    offer_.add_read_more();
    transcript_.shorten_results(-free_for_results(), cut_);
  }
  transcript_.drop_thinking(transcript_.size().thinking - free_for_results());
  fit_older(offer_.client_tokens() + offer_.tokens());
}

bool Budget::is_spent() {
  if (offer_.client_tokens() > 0) return tool_share() == 0;
  offer_.fit(tool_share());
  return offer_.size() == 0;
}

void Budget::fit_summary() {
  transcript_.sum_up(prompt_room());
  fit_older(0);
}

// Earlier turns get what the current one leaves.
void Budget::fit_older(int64_t tool_tokens) {
  const Transcript::Size before = transcript_.size();
  const int64_t left = prompt_room() - tool_tokens - (before.total() - before.older);
  // If the chat is too long even without results, Ollama drops its oldest messages in any case.
  // The newest results then stay, since the user's question is most likely about them.
  const bool can_fit = before.older - before.older_results <= left;
  transcript_.drop_older_results((can_fit ? before.older : before.older_results) - left);

  const Transcript::Size size = transcript_.size();
  const int64_t total = overhead() + tool_tokens + size.total();
  strict_ = total <= estimated(context_) && ratio_ < greatest_ratio &&
            (size.has_ours || offer_.tokens() > 0);
  comparable_estimate_ = strict_ && !size.has_images ? total : 0;
}

void Budget::assume_denser() {
  ratio_ = std::min(ratio_ * 1.5, greatest_ratio);
  ratio_is_guess_ = true;
}

void Budget::correct(int64_t prompt_tokens) {
  if (comparable_estimate_ < least_comparable_estimate || prompt_tokens <= 0) return;
  const double measured =
      static_cast<double>(prompt_tokens) / static_cast<double>(comparable_estimate_);
  // Small differences are let be: a new ratio can change the prompt, and cost Ollama its cache.
  if (measured <= ratio_ && measured >= 0.75 * ratio_ && !ratio_is_guess_) return;
  measured_ratio_ = ratio_ = std::clamp(1.1 * measured, least_ratio, greatest_ratio);
  ratio_is_guess_ = false;
}

}  // namespace mcpd::loop
