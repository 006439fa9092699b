#include "proxy/loop/turn.h"

#include "base/text.h"
#include "proxy/loop/activity.h"

namespace mcpd::loop {
namespace {

using Aim = RoundStyle::Aim;
using Step = Call::Step;

tools::Offer::Options offer_options(Turn::Setup& setup) {
  const auto& question = setup.recalled.question;
  return {.scope = setup.caller.tool_scope,
          .without_approval = setup.request.has_format(),
          .client_tools = setup.request.tools,
          .previous = question ? question->record.selection : setup.recalled.selection};
}

auto with_step(Step step) {
  return [step](const Call& call) { return call.step == step; };
}

}  // namespace

Turn::Turn(Setup setup, Narrator& narrator)
    : setup_(std::move(setup)),
      narrator_(narrator),
      offer_(setup_.toolbox, offer_options(setup_)),
      transcript_(std::move(setup_.recalled.messages), setup_.model.system),
      budget_(setup_.model, JsonView(setup_.request.fields)["options"]["num_predict"].integer(),
              transcript_, offer_,
              [this](std::string text, int64_t tokens) {
                return setup_.shelf.cut(std::move(text), tokens, setup_.owner,
                                        offer_.read_more_name());
              }),
      prompt_(setup_.request, setup_.chat, transcript_, offer_),
      referee_(offer_, std::move(setup_.recalled.servers), std::move(setup_.recalled.granted),
               setup_.caller.can_answer && !setup_.request.one_shot && !prompt_.has_format()),
      always_prompt_mode_(setup_.chat.tool_mode == config::ToolMode::automatic
                              ? !setup_.model.tools
                              : setup_.chat.tool_mode == config::ToolMode::prompt),
      style_{.prompt_mode = always_prompt_mode_} {}

Action Turn::start() {
  const bool has_tools = offer_.has_candidates() || !setup_.request.tools.empty();
  if (prompt_.has_format()) style_.aim = has_tools ? Aim::draft : Aim::formatted_answer;
  for (const Call& call : setup_.recalled.passed_over) setup_.on_not_run(call);
  if (setup_.recalled.answer != approval::Answer::other) return resume();

  const ToolChoice& choice = setup_.request.tool_choice;
  if (!choice.name.empty() && offer_.resolve(choice.name).kind == tools::Target::Kind::unknown) {
    return Failure{400, fmt::format("tool_choice names an unknown tool: {}", choice.name)};
  }
  if (choice.kind == ToolChoice::Kind::required && has_tools) style_.aim = Aim::demanded_call;
  return ask_model();
}

Action Turn::resume() {
  auto& question = setup_.recalled.question;
  if (!question) {
    return explain("That question is no longer on record, so nothing runs now. Please ask again.");
  }
  reference_ = question->reference;
  for (json::value& message : question->record.messages) {
    transcript_.add(std::move(message.get_object()));
  }
  calls_ = referee_.judge_answer(*question, setup_.recalled.answer, *setup_.toolbox,
                                 tools::Scope(setup_.caller.tool_scope));
  budget_.set_instructions(prompt_.instruction_tokens(style_));
  offer_.fit(budget_.tool_share());
  ranked_ = true;  // the question's selection stands
  return advance_calls();
}

Action Turn::ask_model() {
  budget_.set_instructions(prompt_.instruction_tokens(style_));
  if (style_.aim == Aim::last_word) {
    budget_.fit_summary();
  } else if (!ranked_ && offer_.needs_ranking(budget_.tool_share())) {
    return RankTools{transcript_.question()};
  } else {
    budget_.fit();
  }
  // A model that is told to answer may call all the same, and its user is not to see that.
  const bool has_tools = style_.aim == Aim::last_word || !offer_.declarations().empty() ||
                         !setup_.request.tool_choice.name.empty();
  if (offer_.has_candidates() && offer_.tokens() == 0 && !std::exchange(reported_no_room_, true)) {
    narrator_.report_later(activity::no_room(setup_.model.context));
  }
  if (!has_tools) style_.aim = prompt_.has_format() ? Aim::formatted_answer : Aim::answer;

  std::optional<tools::CallScanner> scanner;
  if (has_tools && style_.aim != Aim::formatted_answer) {
    scanner.emplace(
        [this](std::string_view name) {
          return offer_.resolve(name).kind != tools::Target::Kind::unknown;
        },
        [this](std::string_view prefix) { return offer_.has_name_starting(prefix); });
  }
  narrator_.begin_round();
  round_.emplace(style_.is_seen() ? &narrator_ : nullptr, std::move(scanner));
  return AskModel{prompt_.body(style_, budget_.is_strict()), std::exchange(must_unload_, false)};
}

Action Turn::on_ranking(const tools::Ranking& ranking) {
  const auto loading = std::ranges::find_if(calls_, with_step(Step::load_tools));
  if (loading == calls_.end()) {
    ranked_ = true;
    offer_.set_ranking(ranking);
    return ask_model();
  }
  loading->result.text = offer_.load(loading->arguments, ranking);
  loading->step = Step::nothing;
  return advance_calls();
}

std::optional<Action> Turn::on_chunk(const ollama::Chunk& chunk) {
  narrator_.release_reports();
  if (!round_->take(chunk)) return std::nullopt;
  if (!chunk.is_last()) {
    totals_.add_stopped_round(round_->chunks());
    return end_round();
  }
  totals_.add_round(chunk.object());
  if (chunk["_debug_info"]) return end();
  prompt_tokens_ = chunk["prompt_eval_count"].integer();
  if (style_.has_all_tools()) budget_.correct(prompt_tokens_);
  return end_round();
}

Action Turn::on_failure(Failure failure) {
  if (budget_.is_strict() && round_->chunks() == 0 && is_overflow(failure)) {
    budget_.assume_denser();
    return ask_model();
  }
  if (is_parser_error(failure) && !retried_ && !style_.prompt_mode && offer_.tokens() > 0) {
    must_unload_ = true;
    return retry_in_prompt_mode();
  }
  round_->abandon();
  return effects_.qualify(std::move(failure));
}

// Ollama drops a call that it cannot read. Without its parser in the way, we get to see it.
Action Turn::retry_in_prompt_mode() {
  retried_ = true;
  style_.prompt_mode = true;
  return ask_model();
}

Action Turn::end_round() {
  auto& requests = round_->requests();
  if (style_.aim == Aim::formatted_answer) requests.clear();
  if (style_.wants_call()) {
    std::erase_if(requests, [this](const Round::Request& request) {
      return !prompt_.satisfies_choice(offer_.resolve(request.name));
    });
  }
  return requests.empty() ? end_round_without_calls() : take_calls();
}

Action Turn::end_round_without_calls() {
  switch (style_.aim) {
    case Aim::draft:
      style_.aim = Aim::formatted_answer;
      return ask_model();
    case Aim::demanded_call:
      style_ = {.aim = Aim::forced_call, .prompt_mode = true};
      return ask_model();
    case Aim::forced_call:
      return explain("The model did not make the call that the request's tool_choice requires.");
    case Aim::answer:
    case Aim::formatted_answer:
    case Aim::last_word:
      break;
  }
  // The client's own limits may well leave a reply empty.
  const bool was_stopped = totals_.hit_length_limit() ||
                           !JsonView(setup_.request.fields)["options"]["stop"].array().empty();
  const bool is_plain = tool_rounds_ == 0 && (was_stopped || offer_.tokens() == 0);
  if (is_plain || !trim(round_->content()).empty()) return answer(round_->content());
  if (totals_.hit_length_limit()) {
    return explain("The model reached its length limit before it answered.");
  }
  return retried_ ? explain("The model gave no answer.") : retry_in_prompt_mode();
}

Action Turn::take_calls() {
  for (Round::Request& request : round_->requests()) {
    calls_.push_back(referee_.judge(std::move(request)));
  }
  if (style_.aim == Aim::last_word &&
      !std::ranges::all_of(calls_, with_step(Step::hand_to_client))) {
    for (Call& call : std::exchange(calls_, {})) {
      call.refuse("too_many_rounds", "");
      setup_.on_not_run(call);
    }
    return explain(fmt::format(
        "The model kept calling tools instead of answering, and was stopped after {} rounds. "
        "Try a narrower question.",
        tool_rounds_));
  }

  json::array wire_calls;
  for (const Call& call : calls_) {
    wire_calls.push_back(call.to_wire(wire_calls.size()));
    if (call.definition) offer_.use(*call.definition);
  }
  json::object message{
      {"role", "assistant"}, {"content", round_->content()}, {"tool_calls", std::move(wire_calls)}};
  if (!round_->thinking().empty()) message["thinking"] = round_->thinking();
  transcript_.add(std::move(message));

  // The whole round waits, since a later call may count on an earlier one.
  return std::ranges::any_of(calls_, with_step(Step::ask)) ? ask_user() : advance_calls();
}

Action Turn::advance_calls() {
  for (Call& call : calls_) {
    if (call.step == Step::load_tools) {
      std::string query = offer_.query_of(call.arguments);
      if (!query.empty()) return RankTools{std::move(query)};
      call.result.text = offer_.load(call.arguments, {});
      call.step = Step::nothing;
    } else if (call.step == Step::read_more) {
      const int64_t tokens = budget_.page_tokens(std::ssize(calls_));
      call.result.text =
          setup_.shelf.read_more(call.arguments, tokens, setup_.owner, offer_.read_more_name());
      call.step = Step::nothing;
    }
  }
  for (const Call& call : calls_) {
    if (call.step == Step::nothing && !call.decision.empty()) setup_.on_not_run(call);
  }
  if (std::ranges::any_of(calls_, with_step(Step::run))) return RunCalls{reference_};
  return on_results();
}

void Turn::note_started(const Call& call) {
  referee_.note_started(call);
  effects_.note_started(call);
}

Action Turn::on_results() {
  ++tool_rounds_;
  for (const Call& call : calls_) referee_.note_result(call);
  budget_.fit_new_results(calls_);
  if (round_ && round_->overflowed()) {
    calls_.back().result.text +=
        fmt::format("\n\nOnly the first {} calls were taken.", max_calls_per_round);
  }

  json::array client_calls;
  for (const Call& call : std::exchange(calls_, {})) {
    if (call.step == Step::hand_to_client) {
      client_calls.push_back(call.to_wire(client_calls.size()));
      transcript_.add({{"role", "tool"}, {"tool_call_id", call.id}});
    } else {
      transcript_.add(call.to_result_message());
    }
  }
  reference_.clear();
  if (!client_calls.empty()) {
    End last = end();
    narrator_.hand_over(client_calls);
    // One round of the client's calls alone hides nothing.
    if (last.record.messages.size() == 1 + client_calls.size()) last.record.messages.clear();
    last.client_calls = std::move(client_calls);
    return last;
  }

  style_ = {.prompt_mode = always_prompt_mode_};
  if (tool_rounds_ >= setup_.chat.max_rounds || referee_.is_stuck() || budget_.is_spent()) {
    style_.aim = prompt_.has_format() ? Aim::formatted_answer : Aim::last_word;
  } else if (prompt_.has_format()) {
    style_.aim = Aim::draft;
  }
  return ask_model();
}

Action Turn::ask_user() {
  End last = end();
  const std::string reference = approval::new_reference();
  narrator_.close_markup();
  narrator_.say(approval::question(calls_, reference));
  last.finish.approval = approval::describe(calls_, reference);
  last.question = {
      .reference = reference, .record = std::move(last.record), .calls = std::move(calls_)};
  return last;
}

Action Turn::answer(std::string_view text) {
  End last = end();
  if (!last.record.messages.empty()) {
    last.record.messages.push_back(json::object{{"role", "assistant"}, {"content", text}});
  }
  return last;
}

Action Turn::explain(std::string_view text) {
  narrator_.say(text);
  return answer(text);
}

End Turn::end() {
  // Advice would spoil a formatted answer; the activity lines have it too.
  if (!prompt_.has_format()) {
    for (const std::string& advice : referee_.advice()) narrator_.say(advice);
  }
  return {.finish = {.fields = totals_.fields()},
          .record = {.messages = transcript_.added(),
                     .selection = offer_.selection(),
                     .servers = referee_.servers()}};
}

}  // namespace mcpd::loop
