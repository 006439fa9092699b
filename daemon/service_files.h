#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// The text of what `service install` writes. Each throws Error for a value that its format cannot
// hold.
namespace mcpd {

struct ServiceDefinition {
  std::vector<std::string> command;
  std::filesystem::path environment_file;
  std::filesystem::path log_file;  // systemd has the journal instead
};

std::string systemd_unit(const ServiceDefinition& service);
std::string launchd_agent(const ServiceDefinition& service);

// Sets `variables`, and keeps the other lines of `old_text`. systemd and sh read it alike.
std::string environment_file(const std::map<std::string, std::string>& variables,
                             std::string_view old_text);

}  // namespace mcpd
