#include "proxy/loop/approval.h"

#include "base/crypto.h"
#include "base/text.h"
#include "proxy/loop/activity.h"

namespace mcpd::loop::approval {
namespace {

constexpr std::string_view heading = "**Approval needed**";
// Comes last, after all foreign text, so that the last one in a message is ours.
constexpr std::string_view reference_label = "Approval reference: ";
constexpr size_t reference_length = 8;

auto asked(const Calls& calls) {
  return calls | std::views::filter([](const Call& call) { return call.step == Call::Step::ask; });
}

// Still the exact JSON, but with nothing that could end the fence, hide text, or pass for a tag:
// some frontends look for <think> even inside code.
std::string shown(const json::object& arguments) {
  const std::string exact = printable(to_pretty_json(arguments), "\n");
  std::string text;
  for (size_t i = 0; i < exact.size(); ++i) {
    const bool opens_tag = exact[i] == '<' && !std::string_view(" =\"").contains(exact[i + 1]);
    if (opens_tag || exact[i] == '`') {
      text += fmt::format("\\u{:04x}", static_cast<unsigned char>(exact[i]));
    } else {
      text += exact[i];
    }
  }
  return text;
}

// The fence of a code block that is open at the end of `text`.
std::string_view open_fence(std::string_view text) {
  std::string_view open;
  for (const auto line : split(text, '\n')) {
    if (!line.starts_with("```") && !line.starts_with("~~~")) continue;
    const auto fence = line.substr(0, line.find_first_not_of(line[0]));
    if (open.empty()) {
      open = fence;
    } else if (line == fence && fence.starts_with(open)) {
      open = {};
    }
  }
  return open;
}

}  // namespace

std::string new_reference() { return random_id(reference_length); }

std::string question(const Calls& calls, std::string_view reference) {
  std::string text = fmt::format("{}\n\n", heading);
  Names hints;
  int count = 0;
  for (const Call& call : asked(calls)) {
    text += fmt::format("{} {} on the server {} with these arguments?\n\n```json\n{}\n```\n\n",
                        count++ == 0 ? "Run" : "Then run", activity::code_span(call.tool),
                        activity::code_span(call.server), shown(call.arguments));
    if (call.definition->permission == tools::Permission::allowed_alone) {
      text += "It only reads, but could carry what another server returned to the outside.\n\n";
    }
    hints.insert(tools::how_to_allow(*call.definition));
  }
  return text + fmt::format(
                    "Reply **yes**, **no**, or **always** to allow {} for the rest of this chat. "
                    "{}\n\n{}{}",
                    hints.size() == 1 ? "this tool" : "these tools", fmt::join(hints, " "),
                    reference_label, reference);
}

json::object describe(const Calls& calls, std::string_view reference) {
  json::array listed;
  for (const Call& call : asked(calls)) {
    listed.push_back(
        json::object{{"server", call.server}, {"tool", call.tool}, {"arguments", call.arguments}});
  }
  return {{"reference", reference}, {"calls", std::move(listed)}};
}

std::string closers_for(std::string_view text) {
  static constexpr std::pair<std::string_view, std::string_view> hiding[] = {
      {"<!--", "-->"},         {"<script", "</script>"},     {"<style", "</style>"},
      {"<pre", "</pre>"},      {"<textarea", "</textarea>"}, {"<details", "</details>"},
      {"<think>", "</think>"}, {"<thinking>", "</thinking>"}};
  std::string closers;
  if (const auto fence = open_fence(text); !fence.empty()) closers += fmt::format("\n{}", fence);
  const std::string lower = to_lower(text);
  for (const auto& [open, close] : hiding) {
    const size_t at = lower.rfind(open);
    if (at != std::string::npos && lower.find(close, at) == std::string::npos) {
      closers += fmt::format("\n{}", close);
    }
  }
  return closers;
}

std::optional<Found> find_question(std::string_view content) {
  const size_t label = content.rfind(reference_label);
  // The first heading, since arguments may hold another.
  const size_t start = content.substr(0, label).find(heading);
  if (label == std::string_view::npos || start == std::string_view::npos) return std::nullopt;
  const auto reference = content.substr(label + reference_label.size(), reference_length);
  if (reference.size() != reference_length) return std::nullopt;
  return Found{.before = trim(content.substr(0, start)), .reference = reference};
}

Answer read_answer(std::string_view message) {
  // Only ASCII is lower-cased, so other words that take a capital are listed twice.
  static constexpr std::pair<Answer, std::string_view> words[] = {
      {Answer::yes,
       "yes|y|ok|okay|yeah|yep|yup|sure|approve|approved|allow|confirm|proceed|go ahead|do it|"
       "yes please|yes go ahead|yes do it|ok go ahead|ja|oui|si|sí|sì|sim|tak|да|Да|"
       "是|是的|好|好的|可以|确认|確認|同意|允许|はい|네|예|👍"},
      {Answer::no,
       "no|n|nope|nah|deny|refuse|reject|cancel|stop|dont|do not|no thanks|no thank you|nein|non|"
       "não|nie|нет|Нет|否|不|不要|不行|不是|不用|取消|拒绝|いいえ|아니요|👎"},
      {Answer::always,
       "always|yes always|always allow|allow always|immer|toujours|siempre|sempre|всегда|Всегда|"
       "总是|總是|始终|常に|항상"}};
  static constexpr size_t longest = 100;
  if (trim(message).size() > longest) return Answer::other;
  // Not the question mark: "yes?" is no answer.
  std::string typed = to_lower(message);
  for (const char* mark :
       {".", "!", ",", "*", "`", "\"", "'", "’", "“", "”", "。", "！", "，", "¡"}) {
    typed = replace_all(typed, mark, "");
  }
  typed = fmt::to_string(fmt::join(split(typed, ' '), " "));
  for (const auto& [answer, spellings] : words) {
    if (std::ranges::contains(split(spellings, '|'), typed)) return answer;
  }
  return Answer::other;
}

}  // namespace mcpd::loop::approval
