#include "proxy/loop/referee.h"

#include "proxy/loop/activity.h"
#include "proxy/tools/arguments.h"

namespace mcpd::loop {
namespace {

using Kind = tools::Target::Kind;
using Step = Call::Step;

// A second try is often sensible. A third, after two equal results, is a loop.
constexpr int max_equal_results = 2;

std::string signature(const Call& call) { return call.name + to_canonical_json(call.arguments); }

void bind(Call& call, const tools::Tool& tool) {
  call.definition = &tool;
  call.server = tool.server->name;
  call.tool = tool.original->name;
}

}  // namespace

Call Referee::judge(Round::Request request) {
  const tools::Target target = offer_.resolve(request.name);
  Call call{
      .id = std::move(request.id), .name = target.name, .arguments = std::move(request.arguments)};
  if (target.kind == Kind::server_tool) bind(call, *target.tool);

  // With no tools of ours in play, Ollama's own calls reach the client as they would without us.
  const bool passes =
      !request.from_text && (target.kind == Kind::client_tool ||
                             (target.kind == Kind::unknown && !offer_.has_candidates()));
  if (passes) {
    call.step = Step::hand_to_client;
    return call;
  }
  if (target.kind != Kind::unknown) {
    if (auto conformed = tools::conform(call.arguments, *target.schema)) {
      call.arguments = std::move(*conformed);
    } else if (target.kind != Kind::client_tool) {
      call.refuse("invalid_arguments", fmt::format("Not run: {}", conformed.error()));
    }
  } else {
    call.refuse("unknown_tool", offer_.explain_unknown(request.name));
  }

  if (target.kind == Kind::client_tool) {
    call.step = Step::hand_to_client;
  } else if (const auto seen = repeats_.find(signature(call));
             seen != repeats_.end() && seen->second.count >= max_equal_results) {
    stuck_ = true;
    call.refuse("repeated", "Not run: you have made this same call already, with the same result.");
  } else if (call.decision.empty()) {
    if (target.kind == Kind::server_tool) apply_policy(call);
    if (target.kind == Kind::load_tools) call.step = Step::load_tools;
    if (target.kind == Kind::read_more) call.step = Step::read_more;
  }
  return call;
}

bool Referee::needs_approval(const tools::Tool& tool) const {
  if (tool.permission != tools::Permission::allowed_alone) {
    return tool.permission == tools::Permission::ask;
  }
  return std::ranges::any_of(servers_, [&](const auto& name) { return name != tool.server->name; });
}

void Referee::apply_policy(Call& call) {
  const bool needs = needs_approval(*call.definition);
  if (!needs || granted_.contains(call.path())) {
    call.step = Step::run;
    call.decision = needs ? "approved_always" : "allowed";
  } else if (can_ask_) {
    call.step = Step::ask;
  } else {
    call.refuse("cannot_ask",
                "Not run: this tool needs the user's approval, which cannot be asked for here. "
                "Do not call it again; tell the user that it was not done.");
    advice_.insert(fmt::format("{} was not run, because it needs approval. {}",
                               activity::code_span(call.path()),
                               tools::how_to_allow(*call.definition)));
  }
}

Calls Referee::judge_answer(Question& question, approval::Answer answer,
                            const tools::Toolbox& toolbox, const tools::Scope& scope) {
  Calls calls = std::move(question.calls);
  for (size_t position = 0; position < calls.size(); ++position) {
    Call& call = calls[position];
    if (call.step != Step::run && call.step != Step::ask) continue;
    const tools::Tool* tool = toolbox.find(call.server, call.tool);
    if (tool && scope.includes(*tool)) bind(call, *tool);
    if (call.step == Step::ask && answer == approval::Answer::always &&
        (!question.expired || question.runs.contains(position))) {
      granted_.insert(call.path());
    }

    if (question.runs.contains(position)) {
      // Whatever is answered now, the model must know what was done. Its claim will be refused.
      call.step = Step::run;
    } else if (!call.definition) {
      call.refuse("unavailable", "Not run: this tool is no longer available.");
    } else {
      apply_answer(call, answer, question.expired);
    }
  }
  return calls;
}

void Referee::apply_answer(Call& call, approval::Answer answer, bool expired) {
  const bool was_asked = call.step == Step::ask;
  if (was_asked && answer == approval::Answer::no) {
    call.refuse("refused", "Not run: the user said no. Do not try it again in another way.");
  } else if (expired) {
    call.refuse("expired", "Not run: the user's approval came too late.");
    advice_.insert("The question had expired, so nothing was run. Ask again if you still want it.");
  } else if (was_asked) {
    call.step = Step::run;
    call.decision = answer == approval::Answer::always ? "approved_always" : "approved";
  } else if (call.definition->permission == tools::Permission::ask &&
             !granted_.contains(call.path())) {
    call.refuse("refused", "Not run: this tool now needs the user's approval.");
  }
}

void Referee::note_started(const Call& call) {
  if (!call.definition || !call.definition->server->built_in) servers_.insert(call.server);
}

void Referee::note_result(const Call& call) {
  const size_t result_hash = std::hash<std::string>()(call.result.text);
  const std::string key = signature(call);
  // After a change of another kind, as in edit and test, the same call may well be worth making.
  if (call.definition && !call.is_read_only() && !call.result.failed && !repeats_.contains(key)) {
    repeats_.clear();
  }
  Repeats& repeats = repeats_[key];
  repeats = {result_hash, result_hash == repeats.result_hash ? repeats.count + 1 : 1};
}

}  // namespace mcpd::loop
