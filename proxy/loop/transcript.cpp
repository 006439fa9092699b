#include "proxy/loop/transcript.h"

#include "base/text.h"
#include "proxy/tools/prompt_mode.h"
#include "proxy/tools/tokens.h"

namespace mcpd::loop {
namespace {

constexpr int64_t tokens_around_message = 10;
constexpr int64_t tokens_per_image = 768;  // as Ollama counts them
// What is left of an older result that had to go: enough to tell what it was.
constexpr int64_t reminder_tokens = 24;
constexpr std::string_view dropped_notice = "… [The rest was left out to save room.]";
constexpr size_t max_summary_arguments = 240;  // bytes

std::string start_of(std::string_view text, int64_t tokens) {
  const std::string_view start = tools::prefix_within(text, tokens);
  return fmt::format("{}{}", start, start.size() < text.size() ? dropped_notice : "");
}

// A question about a pasted text stands before it or after it.
std::string both_ends(std::string_view text) {
  static constexpr size_t end_bytes = 600;
  if (text.size() <= 2 * end_bytes) return std::string(text);
  return fmt::format("{} {}", utf8_prefix(text, end_bytes),
                     text.substr(utf8_prefix(text, text.size() - end_bytes).size()));
}

}  // namespace

Transcript::Entry::Entry(json::object object, Origin origin)
    : message(std::move(object)), origin(origin) {
  const JsonView view = message;
  is_system = view["role"].text() == "system";
  is_result = view["role"].text() == "tool";
  has_calls = !view["tool_calls"].array().empty();
  measure();
  if (origin == Origin::client && !is_system && !is_result && !has_calls) message.clear();
}

void Transcript::Entry::measure() {
  const JsonView view = message;
  text = to_json(message);
  image_tokens = tokens_per_image * std::ssize(view["images"].array());
  tokens = tokens_around_message + image_tokens + tools::estimate_tokens(view["content"].text());
  if (has_calls) tokens += tools::estimate_tokens(to_json(view["tool_calls"].array()));
  thinking_tokens = tools::estimate_tokens(view["thinking"].text());
}

void Transcript::Entry::replace_result(std::string text, bool keep_images) {
  if (!keep_images && message.erase("images") > 0) text.insert(0, "[No room for the image.] ");
  message["content"] = text;
  measure();
}

Transcript::Transcript(std::vector<Recalled::Message> messages, std::string default_system)
    : default_system_(std::move(default_system)) {
  for (size_t index = messages.size(); index-- > 0;) {
    const JsonView message = messages[index].object;
    if (message["role"].text() != "user") continue;
    turn_start_ = index;
    question_ = both_ends(message["content"].text());
    break;
  }
  entries_.reserve(messages.size());
  for (auto& [object, restored] : messages) {
    entries_.emplace_back(std::move(object), restored ? Origin::restored : Origin::client);
  }
  if (!entries_.empty() && entries_[0].is_system) default_system_.clear();
}

Transcript::Size Transcript::size() const {
  Size size{.fixed = tools::estimate_tokens(default_system_)};
  const auto count = [&](const Entry& entry, bool is_older) {
    size.has_images = size.has_images || entry.image_tokens > 0;
    size.has_ours = size.has_ours || entry.origin != Origin::client;
    if (is_older && !entry.is_system) {
      size.older += entry.tokens;
      if (entry.is_our_result()) size.older_results += entry.tokens;
    } else if (entry.is_our_result()) {
      size.results += entry.tokens;
      ++size.result_count;
    } else {
      size.fixed += entry.tokens;
      (entry.origin == Origin::client ? size.fixed : size.thinking) += entry.thinking_tokens;
    }
  };
  for (size_t index = 0; const Entry& entry : sent_entries()) count(entry, index++ < turn_start_);
  if (summary_) count(*summary_, false);
  return size;
}

void Transcript::add(json::object message) {
  entries_.emplace_back(std::move(message), Origin::added);
}

json::array Transcript::added() const {
  json::array messages;
  for (const Entry& entry : entries_) {
    if (entry.origin == Origin::added) messages.push_back(entry.message);
  }
  return messages;
}

void Transcript::shorten_results(int64_t excess, const Cut& cut) {
  for (Entry& entry : std::span(entries_).subspan(turn_start_)) {
    if (excess <= 0) break;
    if (!entry.is_our_result() || !entry.message.contains("content")) continue;
    const int64_t before = entry.tokens;
    const int64_t text_tokens = before - tokens_around_message - entry.image_tokens;
    const std::string whole = JsonView(entry.message)["content"].string();
    const bool keep_images = excess < text_tokens;
    const int64_t from_text = keep_images ? excess : excess - entry.image_tokens;
    const std::string shorter = cut(whole, std::max<int64_t>(0, text_tokens - from_text));
    // A short result is shorter than the notice of its cut.
    entry.replace_result(shorter.size() < whole.size() ? shorter : whole, keep_images);
    excess -= before - entry.tokens;
  }
}

// Each goes whole, so that the next round finds it as this one left it.
void Transcript::drop_older_results(int64_t excess) {
  for (Entry& entry : std::span(entries_).first(turn_start_)) {
    if (excess <= 0) break;
    if (!entry.is_our_result() || entry.tokens < 4 * reminder_tokens) continue;
    const int64_t before = entry.tokens;
    entry.replace_result(start_of(JsonView(entry.message)["content"].text(), reminder_tokens),
                         false);
    excess -= before - entry.tokens;
  }
}

void Transcript::drop_thinking(int64_t excess) {
  for (Entry& entry : std::span(entries_).subspan(turn_start_)) {
    if (excess <= 0) break;
    if (entry.origin == Origin::client || entry.message.erase("thinking") == 0) continue;
    excess -= entry.thinking_tokens;
    entry.measure();
  }
}

// Each result of ours is cut to `tokens_each`. The client's stay whole.
json::object Transcript::summary(int64_t tokens_each) const {
  std::deque<JsonView> unanswered;
  std::vector<json::object> results;
  for (const Entry& entry : std::span(entries_).subspan(turn_start_)) {
    const JsonView message = entry.message;
    for (const JsonView call : message["tool_calls"].array()) {
      unanswered.push_back(call["function"]);
    }
    if (!entry.is_result || unanswered.empty()) continue;
    const JsonView call = unanswered.front();
    unanswered.pop_front();
    const std::string_view text = message["content"].text();
    const bool whole = !entry.is_our_result() || entry.tokens <= tokens_each;
    json::object result{
        {"content",
         fmt::format("{} with {} returned:\n{}", call["name"].text(),
                     abbreviate(to_json(call["arguments"].object()), max_summary_arguments),
                     whole ? std::string(text) : start_of(text, tokens_each))}};
    if (whole) result["images"] = message["images"].array();
    if (!std::ranges::contains(results, result)) results.push_back(std::move(result));
  }
  std::vector<const json::object*> each;
  each.reserve(results.size());
  for (const json::object& result : results) each.push_back(&result);
  json::object message = tools::prompt_mode::as_text_results(each);
  message["content"].get_string() +=
      "\n\nNo more tools can be used. Answer my question now, in plain words, from these results.";
  return message;
}

void Transcript::sum_up(int64_t tokens) {
  for (int64_t each = std::max<int64_t>(tokens, 0);; each = each * 3 / 4) {
    summary_.emplace(summary(each), Origin::added);
    if (each == 0 || size().fixed <= tokens) return;
  }
}

std::span<const Transcript::Entry> Transcript::sent_entries() const {
  if (!summary_) return entries_;
  const std::span<const Entry> all = entries_;
  return {all.begin(), std::ranges::find_if(all.subspan(turn_start_), &Entry::has_calls)};
}

void Transcript::write_system(std::string& out, std::string_view system_text) const {
  json::object message = entries_[0].is_system
                             ? entries_[0].message
                             : json::object{{"role", "system"}, {"content", default_system_}};
  const std::string own = JsonView(message)["content"].string();
  message["content"] = fmt::format("{}{}{}", own, own.empty() ? "" : "\n\n", system_text);
  append_json(out, message);
}

void Transcript::write(std::string& out, std::string_view system_text, bool prompt_mode) const {
  size_t bytes = out.size() + 2 * (system_text.size() + default_system_.size()) + 64;
  for (const Entry& entry : entries_) bytes += entry.text.size() + 1;
  out.reserve(bytes);

  out += '[';
  const auto entries = sent_entries();
  auto entry = entries.begin();
  if (!system_text.empty() && entry != entries.end()) {
    write_system(out, system_text);
    if (entry->is_system) ++entry;
  }
  while (entry != entries.end()) {
    if (out.back() != '[') out += ',';
    if (prompt_mode && entry->is_result) {
      std::vector<const json::object*> results;
      while (entry != entries.end() && entry->is_result) results.push_back(&entry++->message);
      append_json(out, tools::prompt_mode::as_text_results(results));
    } else if (prompt_mode && entry->has_calls) {
      append_json(out, tools::prompt_mode::as_text_calls(entry++->message));
    } else {
      out += entry++->text;
    }
  }
  if (summary_) out.append(out.back() == '[' ? "" : ",").append(summary_->text);
  out += ']';
}

}  // namespace mcpd::loop
