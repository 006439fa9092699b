#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/error.h"

namespace mcpd::config {

// A copy of environment variables, and the places that follow from them.
class Environment {
 public:
  using Variables = std::map<std::string, std::string, std::less<>>;

  explicit Environment(Variables variables) : variables_(std::move(variables)) {}
  static Environment of_process();

  // Null if it is not set.
  const std::string* find(std::string_view name) const;
  // Empty if it is not set.
  std::string get(std::string_view name) const;

  // These throw Error if they need a home folder and there is none.
  std::filesystem::path home() const;
  std::filesystem::path config_home() const;
  std::filesystem::path config_file() const;
  std::filesystem::path state_folder() const;

 private:
  std::filesystem::path base_folder(std::string_view variable, std::string_view under_home) const;

  Variables variables_;
};

}  // namespace mcpd::config
