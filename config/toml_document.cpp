#include <boost/nowide/utf/convert.hpp>

#include "base/text.h"
#include "config/document.h"
#include "config/toml_library.h"

namespace mcpd::config {
namespace {

using Lines = std::vector<std::string_view>;

Lines lines_of(std::string_view text) {
  Lines lines;
  for (const auto line : std::views::split(text, '\n')) lines.emplace_back(line);
  return lines;
}

// Columns count characters, not bytes.
std::string spelling(const toml::source_region& region, const Lines& lines) {
  using boost::nowide::utf::convert_string;
  const std::string_view line = lines.at(region.begin.line - 1);
  const auto part = convert_string<char32_t>(line.data(), line.data() + line.size())
                        .substr(region.begin.column - 1, region.end.column - region.begin.column);
  return convert_string<char>(part.data(), part.data() + part.size());
}

Node convert(const toml::node& value, std::string_view key, const Lines& lines) {
  Node node{.key = std::string(key), .line = value.source().begin.line};
  if (const auto* table = value.as_table()) {
    for (const auto& [name, item] : *table) node.children.push_back(convert(item, name, lines));
    std::ranges::stable_sort(node.children, {}, &Node::line);
  } else if (const auto* array = value.as_array()) {
    node.kind = Node::Kind::list;
    for (const auto& item : *array) node.children.push_back(convert(item, "", lines));
  } else if (const auto* text = value.as_string()) {
    node.kind = Node::Kind::text;
    node.text = text->get();
  } else if (const auto* integer = value.as_integer()) {
    node.kind = Node::Kind::number;
    node.text = std::to_string(integer->get());
  } else if (const auto* flag = value.as_boolean()) {
    node.kind = Node::Kind::boolean;
    node.text = flag->get() ? "true" : "false";
  } else {
    node.kind = value.is_floating_point() ? Node::Kind::number : Node::Kind::text;
    node.text = spelling(value.source(), lines);
  }
  return node;
}

// toml++ quotes what it could not read, which may be a secret that lacks its quotation marks.
std::string without_value(std::string_view description) {
  if (const size_t quote = description.find(": '"); quote != std::string_view::npos) {
    return fmt::format("{}: not a valid value", description.substr(0, quote));
  }
  return std::string(description.substr(0, description.find(", saw ")));
}

bool is_complete(std::string_view text) {
  try {
    std::ignore = toml::parse(text);
    return true;
  } catch (const toml::parse_error&) {
    return false;
  }
}

// `line` is the part of `text` where the error is.
std::string explain(const toml::parse_error& error, std::string_view text, std::string_view line) {
  const size_t separator = line.find_first_of("=:[#");
  const char mark = separator == std::string_view::npos ? ' ' : line[separator];
  if (trim(line).starts_with('{') || (mark == ':' && trim(line).starts_with('"'))) {
    return "this looks like JSON, but the config is TOML: save the JSON in a file of its own, and "
           "write import = [\"FILE\"] above the first [table]";
  }
  if (trim(line) == "---" || (mark == ':' && error.description().contains("expected '='"))) {
    return "this looks like YAML, but the config is TOML: write key = \"value\", and "
           "[servers.NAME] above each server's keys";
  }
  if (line.contains("\u00A0")) return "this line has a no-break space; type a plain one instead";
  std::string reason = without_value(error.description());
  // Inside a list, what stands before an "=" is no key.
  if (mark != '=' || !is_complete(text.substr(0, line.data() - text.data()))) return reason;
  const bool is_bare = trim(line.substr(separator + 1)).find_first_of("\"'[{") != 0;
  return fmt::format("{}: {}{}", trim(line.substr(0, separator)), reason,
                     is_bare ? " (text needs \"straight quotes\")" : "");
}

}  // namespace

Result<Node> parse_toml_document(std::string_view text) {
  const Lines lines = lines_of(text);
  try {
    return convert(toml::parse(text), "", lines);
  } catch (const toml::parse_error& error) {
    const size_t line = std::clamp<size_t>(error.source().begin.line, 1, lines.size());
    return problem("{}: {}", line, explain(error, text, lines[line - 1]));
  }
}

}  // namespace mcpd::config
