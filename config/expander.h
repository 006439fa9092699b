#pragma once

#include <set>

#include "base/http_message.h"
#include "config/environment.h"
#include "config/field.h"

namespace mcpd::config {

// A value that is well formed but cannot be used on this machine, such as an unset variable.
class Unusable : public Error {
 public:
  Unusable(const Field& field, std::string_view message) : Error("{}", field.describe(message)) {}
};

// Reads the values in which `~` and `${VAR}` expand, and hides the secrets among them from logs.
// Throws Unusable, or Error for a malformed value.
class Expander {
 public:
  explicit Expander(const Environment& environment) : environment_(environment) {}

  // For a value that messages show, such as a name or an address.
  std::string plain(const Field& field);
  // What its variables hold is kept secret.
  std::string confidential(const Field& field);
  // Absolute.
  std::filesystem::path path(const Field& field);
  Url url(const Field& field);
  http::Headers headers(const Field& field);

  // The names that were looked up so far.
  const std::set<std::string>& variables() const { return variables_; }

  // Where the relative paths of a file start: its folder, or for an editor's file its project.
  std::filesystem::path base_folder(const Document& document) const;

 private:
  std::string expand(const Field& field, bool confidential);
  std::string value_of(std::string_view reference, const Field& field, bool confidential);
  std::filesystem::path workspace(const Field& field) const;

  const Environment& environment_;
  std::set<std::string> variables_;
};

}  // namespace mcpd::config
