#include "config/expander.h"

#include "base/text.h"
#include "config/confidential.h"

namespace mcpd::config {
namespace {

namespace fs = std::filesystem;

bool is_variable_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

bool is_editor_folder(const fs::path& folder) {
  return folder.filename() == ".vscode" || folder.filename() == ".cursor";
}

}  // namespace

std::string Expander::plain(const Field& field) { return expand(field, false); }

std::string Expander::confidential(const Field& field) { return expand(field, true); }

fs::path Expander::path(const Field& field) { return base_folder(field.document()) / plain(field); }

Url Expander::url(const Field& field) {
  const auto url = parse_url(trim(confidential(field)));
  if (!url && field.text().contains("${")) throw Unusable(field, url.error());
  keep_url_secret(field.require(url));
  return *url;
}

http::Headers Expander::headers(const Field& field) {
  http::Headers headers;
  for (const Field& member : field.members()) {
    if (!http::is_token(member.key())) member.fail("not a header's name");
    const std::string value(trim(confidential(member)));
    keep_header_secret(member.key(), value);
    if (!http::is_field_value(value)) throw Unusable(member, "a header must be one line of text");
    headers.add(member.key(), value);
  }
  return headers;
}

fs::path Expander::base_folder(const Document& document) const {
  const fs::path folder = document.file.parent_path();
  std::error_code ignored;
  const bool in_project = is_editor_folder(folder) &&
                          !fs::equivalent(folder.parent_path(), environment_.get("HOME"), ignored);
  return in_project ? folder.parent_path() : folder;
}

fs::path Expander::workspace(const Field& field) const {
  // A guess of the home folder would hand a file server all of it.
  const fs::path folder = base_folder(field.document());
  if (is_editor_folder(folder)) {
    throw Unusable(field, "this file belongs to no workspace; write the folder's path instead");
  }
  return folder;
}

std::string Expander::expand(const Field& field, bool confidential) {
  std::string_view rest = field.scalar();
  std::string result;
  if (rest == "~" || rest.starts_with("~/")) {
    result = environment_.home();
    rest.remove_prefix(1);
  }
  for (size_t start = rest.find("${"); start != std::string_view::npos; start = rest.find("${")) {
    result += rest.substr(0, start);
    const bool escaped = rest.substr(0, start).ends_with('$');
    rest.remove_prefix(start + 2);
    if (escaped) {
      result += '{';
      continue;
    }
    const size_t end = rest.find('}');
    if (end == std::string_view::npos) field.fail("a ${ lacks its }; write $${ for a literal ${");
    result += value_of(rest.substr(0, end), field, confidential);
    rest.remove_prefix(end + 1);
  }
  return result.append(rest);
}

std::string Expander::value_of(std::string_view reference, const Field& field, bool confidential) {
  if (reference == "workspaceFolder") return workspace(field);
  if (reference == "workspaceFolderBasename") return workspace(field).filename();
  if (reference == "userHome") return environment_.home();
  if (reference == "pathSeparator" || reference == "/") return "/";
  if (reference.starts_with("input:")) {
    throw Unusable(field, "a daemon cannot ask for an ${input:...}; use a ${VARIABLE} instead");
  }

  if (reference.starts_with("env:")) reference.remove_prefix(4);
  const size_t fallback = reference.find(":-");
  const std::string name(reference.substr(0, fallback));
  if (!is_variable_name(name))
    field.fail("${...} must name a variable; write $${ for a literal ${");
  variables_.insert(name);

  const std::string* value = environment_.find(name);
  if (fallback != std::string_view::npos && (!value || value->empty())) {
    return std::string(reference.substr(fallback + 2));
  }
  if (!value) throw Unusable(field, fmt::format("the environment variable {} is not set", name));
  if (confidential) keep_variable_secret(name, *value);
  return *value;
}

}  // namespace mcpd::config
