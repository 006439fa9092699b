#include "proxy/loop/prompt.h"

#include "proxy/tools/prompt_mode.h"
#include "proxy/tools/tokens.h"

namespace mcpd::loop {
namespace {

using Aim = RoundStyle::Aim;

json::value take(json::object& fields, std::string_view key) {
  json::value value = JsonView(fields)[key].value();
  fields.erase(key);
  return value;
}

void add_paragraph(std::string& text, std::string_view paragraph) {
  if (!text.empty() && !paragraph.empty()) text += "\n\n";
  text += paragraph;
}

void add_member(std::string& body, std::string_view key, const json::value& value) {
  if (!value.is_null()) append_json(body.append(",\"").append(key).append("\":"), value);
}

// A schema that only a call of one of these tools satisfies.
json::value call_format(std::span<const std::string_view> declarations) {
  json::array calls;
  for (const auto declaration : declarations) {
    const json::value tool = parse_json(declaration).value_or(nullptr);
    const JsonView function = JsonView(tool)["function"];
    json::object arguments = function["parameters"].object();
    arguments["type"] = "object";
    const json::object name{{"enum", json::array(1, function["name"].value())}};
    calls.push_back(
        json::object{{"type", "object"},
                     {"properties", json::object{{"name", name}, {"arguments", arguments}}},
                     {"required", json::array{"name", "arguments"}}});
  }
  return json::object{{"anyOf", std::move(calls)}};
}

}  // namespace

Prompt::Prompt(ChatRequest& request, const config::Chat& chat, const Transcript& transcript,
               const tools::Offer& offer)
    : chat_(chat),
      transcript_(transcript),
      offer_(offer),
      chosen_name_(request.tool_choice.name),
      client_tool_count_(request.tools.size()),
      format_(request.has_format() ? take(request.fields, "format") : nullptr),
      truncate_(take(request.fields, "truncate")) {
  request.fields.erase("format");
  request.fields["model"] = request.model;
  request.fields["stream"] = true;
  start_ = to_json(request.fields);
  start_.pop_back();
}

// A client that brings tools and requires a call is waiting for a call of its own.
bool Prompt::satisfies_choice(const tools::Target& target) const {
  if (!chosen_name_.empty()) return target.name == offer_.resolve(chosen_name_).name;
  return client_tool_count_ == 0 || target.kind == tools::Target::Kind::client_tool;
}

std::vector<std::string> Prompt::demanded_declarations() const {
  if (!chosen_name_.empty()) return {offer_.declaration(offer_.resolve(chosen_name_))};
  auto declarations = offer_.declarations();
  if (client_tool_count_ > 0)
    declarations.resize(std::min(client_tool_count_, declarations.size()));
  return {declarations.begin(), declarations.end()};
}

std::string Prompt::demand() const {
  return fmt::format("Your reply must be a call of {}, and nothing else.",
                     chosen_name_.empty() ? "one of the tools" : offer_.resolve(chosen_name_).name);
}

int64_t Prompt::instruction_tokens(RoundStyle style) const {
  std::string text = chat_.system_prompt;
  const std::string_view no_declaration;
  if (style.prompt_mode) text += tools::prompt_mode::instructions({&no_declaration, 1}, chat_);
  if (style.wants_call()) text += demand();
  return tools::estimate_tokens(text);
}

std::string Prompt::body(RoundStyle style, bool strict) const {
  const auto demanded = style.wants_call() ? demanded_declarations() : std::vector<std::string>();
  const auto declarations = style.has_all_tools()
                                ? offer_.declarations()
                                : std::vector<std::string_view>(demanded.begin(), demanded.end());

  std::string system_text = chat_.system_prompt;
  if (style.prompt_mode && !declarations.empty()) {
    add_paragraph(system_text, tools::prompt_mode::instructions(declarations, chat_));
  }
  if (style.has_all_tools()) add_paragraph(system_text, offer_.notes());
  if (style.wants_call()) add_paragraph(system_text, demand());

  std::string body = start_;
  add_member(body, "truncate", strict ? json::value(false) : truncate_);
  if (style.is_seen()) add_member(body, "format", format_);
  if (style.aim == Aim::forced_call) add_member(body, "format", call_format(declarations));
  if (!style.prompt_mode && !declarations.empty()) {
    body += ",\"tools\":[";
    for (const auto declaration : declarations) body.append(declaration).push_back(',');
    body.back() = ']';
  }
  transcript_.write(body.append(",\"messages\":"), system_text, style.prompt_mode);
  body += '}';
  return body;
}

}  // namespace mcpd::loop
