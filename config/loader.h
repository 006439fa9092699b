#pragma once

#include "config/config.h"
#include "config/document.h"
#include "config/environment.h"

namespace mcpd::config {

class ServerList;

// From the command line. Empty means not given.
struct Flags {
  std::string config;
  std::string listen;
  std::string ollama_url;
  std::string log_level;
};

// Makes a Config from flags, the environment and files, each beating the next.
class Loader {
 public:
  // `self` is this program, which serves the clock.
  Loader(Flags flags, Environment environment, std::filesystem::path self);

  // May be called again, for a reload. Throws Error.
  Config load();

  // Differs from `loaded_version` once a file has changed, appeared or gone.
  std::string current_version() const;
  // Of the files as the last `load` found them, whether or not it succeeded.
  std::string loaded_version() const;

  const Flags& flags() const { return flags_; }
  const std::filesystem::path& file() const { return file_; }
  const Environment& environment() const { return environment_; }
  const std::filesystem::path& self() const { return self_; }

 private:
  Document read_main_file(Config& config);
  void import(const std::filesystem::path& file, ServerList& servers, Config& config);
  void watch(const std::filesystem::path& file, Config& config);
  void apply_overrides(Config& config) const;

  Flags flags_;
  Environment environment_;
  std::filesystem::path self_;
  std::filesystem::path file_;
  // Once there, it must stay: its settings are not to be dropped while an editor replaces it.
  bool file_required_;
  std::map<std::filesystem::path, std::string> versions_;
  std::map<std::filesystem::path, Document> last_good_imports_;
};

}  // namespace mcpd::config
