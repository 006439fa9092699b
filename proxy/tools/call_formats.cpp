#include "proxy/tools/call_formats.h"

#include <algorithm>

#include "base/text.h"

namespace mcpd::tools {
namespace {

using Words = std::initializer_list<std::string_view>;

struct Markers {
  std::string_view open;
  std::string_view close;
};

// Any syntax may follow any of these: models mix them.
constexpr Markers markers[] = {{"<tool_call>", "</tool_call>"},  // Hermes, Qwen, Granite, GLM
                               {"<tool_calls>", "</tool_calls>"},
                               {"<tools>", "</tools>"},
                               {"<toolcall>", "</toolcall>"},  // Nemotron
                               {"<function_call>", "</function_call>"},
                               {"<function_calls>", "</function_calls>"},     // OLMo
                               {"<|tool_call|>", "<|/tool_call|>"},           // Granite, Phi
                               {"<|tool_call_start|>", "<|tool_call_end|>"},  // LFM
                               {"<|python_tag|>", "<|eom_id|>"},              // Llama
                               {"<|python_tag|>", "<|eot_id|>"},
                               {"<|python_start|>", "<|python_end|>"},
                               {"<|START_ACTION|>", "<|END_ACTION|>"},  // Command R
                               {"[TOOL_CALLS]", "[/TOOL_CALLS]"},       // Mistral
                               {"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"},
                               {"<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"},  // DeepSeek
                               {"<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"}};

// Calls as elements, which are markers by themselves.
struct Elements {
  Markers call;
  Markers parameter;
};

constexpr Elements elements[] = {
    {{"<function=", "</function>"}, {"<parameter=", "</parameter>"}},  // Llama, Qwen coder
    {{"<invoke name=", "</invoke>"}, {"<parameter name=", "</parameter>"}}};

constexpr std::string_view fence = "```";
constexpr std::string_view deepseek_separator = "<｜tool▁sep｜>";
const Words call_fences = {"```tool_code", "```tool_call"};  // Gemma
const Words name_keys = {"name", "tool", "tool_name", "function", "function_name", "action"};
const Words argument_keys = {"arguments", "parameters", "args",        "params",
                             "input",     "tool_input", "action_input"};
const Words wrapper_keys = {"function", "function_call", "tool_call", "tool_calls"};
const Words idle_keys = {"type", "id", "index", "tool_call_id"};
const Words result_markers = {
    "<tool_response",      "<tool_result",   "<tool_output",  "<function_result",
    "<|tool_response",     "[TOOL_RESULTS]", "[TOOL_RESULT]", "```tool_output",
    "```tool_result",      "<｜tool▁output", "<|im_start|>",  "<start_of_turn>",
    "<|start_header_id|>", "Observation:",   "Result:",       "Tool result:",
    "Tool response:",      "Output:",        "User:"};

bool take_any(Reader& reader, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return reader.take(word); });
}

bool take_opening_marker(Reader& reader) {
  return std::ranges::any_of(markers, [&](const Markers& each) { return reader.take(each.open); });
}

// The line breaks next to the tags are layout.
std::string_view without_layout(std::string_view value) {
  if (value.starts_with('\n')) value.remove_prefix(1);
  if (value.ends_with('\n')) value.remove_suffix(1);
  return value;
}

class Parser {
 public:
  Parser(Reader& reader, const KnownNames& names) : in_(reader), names_(names) {}

  std::vector<TextCall> marked() {
    const auto opens = [&](const Elements& each) { return in_.sees(each.call.open); };
    marked_ = std::ranges::any_of(call_fences, [&](auto each) { return in_.sees(each); }) ||
              std::ranges::any_of(elements, opens) || take_opening_marker(in_);
    return marked_ && block() ? std::move(calls_) : std::vector<TextCall>();
  }

  std::vector<TextCall> whole_reply() {
    if (!starts_like_call()) return {};
    do {
      if (!block()) return {};
      in_.skip_space();
    } while (in_.sees(fence) && !sees_invented_result(in_));
    do in_.skip(" \t\r\n;");
    while (take_closing_marker(in_));
    const bool ends = in_.at_end() || sees_invented_result(in_);
    return ends ? std::move(calls_) : std::vector<TextCall>();
  }

 private:
  // The first word of a reply is not held back unless it could be a tool's name.
  bool starts_like_call() {
    if (in_.peek() == '{' || in_.peek() == '[' || in_.sees(fence)) return true;
    Reader ahead = in_;
    const std::string_view word = ahead.word();
    return !word.empty() && names_.begins_tool && names_.begins_tool(word);
  }

  void skip_opening() {
    do in_.skip_space();
    while (take_opening_marker(in_));
  }

  // One or more calls, in a fence or not.
  bool block() {
    skip_opening();
    if (!in_.take(fence)) return sequence(false);
    in_.word();
    skip_opening();
    if (!sequence(true)) return false;
    do in_.skip_space();
    while (take_closing_marker(in_) || (take_opening_marker(in_) && sequence(true)));
    return in_.take(fence) || in_.at_end();
  }

  // Calls that are whole stand, whatever follows them.
  bool sequence(bool fenced) {
    in_.skip_space();
    if (!item()) return false;
    for (;;) {
      const size_t end = in_.position();
      const size_t count = calls_.size();
      in_.skip(" \t\r\n,;");
      const bool more = in_.peek() == '{' || fenced || !marked_ || sees_python_call();
      if (more && item()) continue;
      in_.go_to(end);
      calls_.resize(count);
      return true;
    }
  }

  bool sees_python_call() {
    const size_t start = in_.position();
    const bool found = !in_.word(".-").empty() && in_.sees("(");
    in_.go_to(start);
    return found;
  }

  bool item() {
    if (!in_.take("[")) return call();
    const size_t before = calls_.size();
    return in_.list("]", [&] { return call(); }) && calls_.size() > before;
  }

  bool call() {
    if (in_.take("{")) return json_call();
    for (const Elements& each : elements) {
      if (in_.take(each.call.open)) return element_call(each);
    }
    if (!marked_ && in_.peek() >= '0' && in_.peek() <= '9') return false;
    std::string_view name = in_.word(".-/");
    if (name == "print" && in_.take("(")) {
      name = in_.word(".");
      if (!in_.take("(") || !python_call(name)) return false;
      in_.skip_space();
      return in_.take(")");
    }
    if (name.empty()) return false;
    if (in_.take("(")) return python_call(name);
    return marked_ && named_call(name);
  }

  bool accepts(std::string_view name) const {
    return !name.empty() && (marked_ || names_.is_tool(name));
  }

  // Arguments may be an object, one written as a string, or nothing.
  bool add(std::string_view name, std::optional<json::value> arguments) {
    if (arguments && arguments->is_string()) {
      const std::string text(trim(arguments->get_string()));
      arguments = parse_loosely(text.empty() ? "{}" : text);
    }
    if (!arguments || !accepts(name) || !(arguments->is_object() || arguments->is_null())) {
      return false;
    }
    calls_.push_back({std::string(name), JsonView(*arguments).object()});
    return true;
  }

  // {"name": ..., "arguments": ...}, under any of their usual keys.
  bool json_call() {
    const size_t before = calls_.size();
    JsonCall found;
    bool unclosed = false;
    const bool closed = in_.list("}", [&] {
      if (!json_member(found)) return false;
      in_.skip_space();
      // Small models often lose count of their braces; the closing marker shows that it is whole.
      unclosed = marked_ && found.arguments && take_closing_marker(in_);
      return !unclosed;
    });
    if (!closed && !unclosed) return false;
    if (calls_.size() > before) return true;
    if (!found.arguments) return marked_ && add(found.name, std::move(found.others));
    const JsonView arguments = *found.arguments;
    const bool is_definition =
        found.others.contains("description") ||
        (found.under_parameters && arguments["type"].text() == "object" && arguments["properties"]);
    return !is_definition && add(found.name, std::move(found.arguments));
  }

  struct JsonCall {
    std::string name;
    std::optional<json::value> arguments;
    bool under_parameters = false;
    json::object others;
  };

  // Without markers, fails at the first sign that this is an answer, so that it can stream.
  bool json_member(JsonCall& found) {
    const auto key = in_.key();
    if (!key) return false;
    const auto among = [&](Words keys) { return std::ranges::contains(keys, *key); };
    const auto usual_keys = {name_keys, argument_keys, wrapper_keys, idle_keys};
    if (!marked_ && std::ranges::none_of(usual_keys, among)) return false;
    in_.skip_space();
    if (among(wrapper_keys) && (in_.peek() == '{' || in_.peek() == '[')) return item();
    auto value = in_.value();
    if (!value) return false;
    if (among(name_keys) && found.name.empty()) {
      found.name = JsonView(*value).string();
      return accepts(found.name);
    }
    if (among(argument_keys) && !found.arguments) {
      found.arguments = std::move(value);
      found.under_parameters = *key == "parameters";
    } else if (*key != "type" || *value != "function") {
      found.others[*key] = std::move(*value);
    }
    return true;
  }

  // name(key=value, ...)
  bool python_call(std::string_view name) {
    json::object arguments;
    const auto argument = [&] {
      const std::string_view key = in_.word("-");
      in_.skip_space();
      auto value = !key.empty() && in_.take("=") ? in_.value() : std::nullopt;
      if (value) arguments[key] = std::move(*value);
      return value.has_value();
    };
    return accepts(name) && in_.list(")", argument) && add(name, std::move(arguments));
  }

  // A name, perhaps a separator, and the arguments.
  bool named_call(std::string_view name) {
    if (name == "function" && in_.take(deepseek_separator)) name = in_.word(".-/");
    if (in_.take("[CALL_ID]")) in_.word();
    if (take_any(in_, {"[ARGS]", deepseek_separator})) in_.skip_space();
    in_.skip("\r\n");
    if (in_.sees("<arg_key>")) return keyed_call(name);
    if (in_.sees("</tool_call>")) return names_.is_tool(name) && add(name, json::object());
    const bool fenced = take_any(in_, {"```json", fence});
    if (fenced) in_.skip_space();
    if (in_.peek() != '{' || !add(name, in_.value())) return false;
    if (!fenced) return true;
    in_.skip_space();
    in_.take(fence);
    return true;
  }

  // <arg_key>key</arg_key><arg_value>value</arg_value>...
  bool keyed_call(std::string_view name) {
    json::object arguments;
    for (; in_.take("<arg_key>"); in_.skip_space()) {
      const std::string_view key = in_.word(".-$");
      if (!in_.take("</arg_key>")) return false;
      in_.skip_space();
      const auto value = in_.take("<arg_value>") ? in_.until("</arg_value>") : std::nullopt;
      if (!value) return false;
      arguments[key] = *value;
    }
    return take_closing_marker(in_) && add(name, std::move(arguments));
  }

  // <function=name>, then JSON or <parameter=key>value</parameter>...
  bool element_call(const Elements& format) {
    const auto name = tag_name();
    if (!name) return false;
    in_.skip_space();
    if (in_.peek() == '{') return add(*name, in_.value());
    json::object arguments;
    for (; in_.take(format.parameter.open); in_.skip_space()) {
      const auto key = tag_name();
      const auto value = key ? element_text(format) : std::nullopt;
      if (!value) return false;
      arguments[*key] = without_layout(*value);
    }
    // Without a closing marker, more parameters might have been meant.
    return take_closing_marker(in_) && add(*name, std::move(arguments));
  }

  std::optional<std::string_view> tag_name() {
    in_.skip("\"'");
    const std::string_view name = in_.word(".-/$");
    in_.skip("\"'");
    return !name.empty() && in_.take(">") ? std::optional(name) : std::nullopt;
  }

  // A closing tag that is not followed by another tag of the call is part of the text.
  std::optional<std::string> element_text(const Elements& format) {
    std::string text;
    while (const auto piece = in_.until(format.parameter.close)) {
      text += *piece;
      const size_t end = in_.position();
      in_.skip_space();
      const bool last = in_.sees(format.parameter.open) || take_closing_marker(in_);
      in_.go_to(end);
      if (last) return text;
      text += format.parameter.close;
    }
    return std::nullopt;
  }

  Reader& in_;
  const KnownNames& names_;
  bool marked_ = false;
  std::vector<TextCall> calls_;
};

}  // namespace

std::vector<TextCall> read_marked_calls(Reader& reader, const KnownNames& names) {
  return Parser(reader, names).marked();
}

std::vector<TextCall> read_whole_reply(Reader& reader, const KnownNames& names) {
  return Parser(reader, names).whole_reply();
}

bool take_closing_marker(Reader& reader) {
  return std::ranges::any_of(markers, [&](auto each) { return reader.take(each.close); }) ||
         std::ranges::any_of(elements, [&](auto each) { return reader.take(each.call.close); });
}

bool sees_invented_result(Reader& reader) {
  return std::ranges::any_of(result_markers, [&](auto marker) { return reader.sees(marker); });
}

}  // namespace mcpd::tools
