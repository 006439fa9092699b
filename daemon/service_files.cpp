#include "daemon/service_files.h"

#include "base/error.h"
#include "base/text.h"
#include "service_templates.h"

namespace mcpd {
namespace {

std::string with_backslashes(std::string_view text, std::string_view before) {
  std::string result;
  for (const char c : text) result.append(before.contains(c) ? 1 : 0, '\\').push_back(c);
  return result;
}

std::string one_line(std::string text) {
  if (printable(text) != text) throw Error("a service cannot use the path {}", text);
  return text;
}

std::string without_specifiers(const std::string& text) {
  return replace_all(one_line(text), "%", "%%");
}

std::string xml(const std::string& text) {
  return replace_all(replace_all(replace_all(one_line(text), "&", "&amp;"), "<", "&lt;"), ">",
                     "&gt;");
}

// A line of an environment file goes on for as long as a quotation does.
size_t assignment_length(std::string_view text) {
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n' && !quote) return i;
    if (text[0] == '#') continue;
    if (c == '\\' && quote != '\'') {
      ++i;
    } else if (c == quote) {
      quote = 0;
    } else if (!quote && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  return text.size();
}

}  // namespace

std::string systemd_unit(const ServiceDefinition& service) {
  std::string command;
  for (const auto& word : service.command) {
    // Variables expand in the arguments, but not in the program's path.
    const std::string literal = command.empty() ? word : replace_all(word, "$", "$$");
    command += fmt::format("{}\"{}\"", command.empty() ? "" : " ",
                           with_backslashes(without_specifiers(literal), "\\\""));
  }
  const std::string unit =
      replace_all(systemd_template, "%E/ollama-mcpd/environment",
                  with_backslashes(without_specifiers(service.environment_file), "\\*?["));
  return replace_all(unit, "ExecStart=ollama-mcpd serve", "ExecStart=" + command);
}

std::string launchd_agent(const ServiceDefinition& service) {
  std::string arguments = xml(service.environment_file);
  for (const auto& word : service.command) arguments += "</string>\n    <string>" + xml(word);
  return fmt::format(launchd_template, fmt::arg("arguments", arguments),
                     fmt::arg("log", xml(service.log_file)));
}

std::string environment_file(const std::map<std::string, std::string>& variables,
                             std::string_view old_text) {
  std::string text;
  while (!old_text.empty()) {
    const std::string_view line = old_text.substr(0, assignment_length(old_text));
    old_text.remove_prefix(std::min(line.size() + 1, old_text.size()));
    const std::string name(trim(line.substr(0, line.find('='))));
    if (!variables.contains(name)) text.append(line).push_back('\n');
  }
  for (const auto& [name, value] : variables) {
    text += fmt::format("{}=\"{}\"\n", name, with_backslashes(value, "\\\"$`"));
  }
  return text;
}

}  // namespace mcpd
