#include "config/loader.h"

#include <sys/stat.h>

#include "config/address.h"
#include "config/confidential.h"
#include "config/servers.h"
#include "config/settings.h"

namespace mcpd::config {
namespace {

namespace fs = std::filesystem;

// Follows links, so it also sees a link that now points elsewhere.
std::string version_of(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return "absent;";
  std::error_code ignored;
  const auto written = fs::last_write_time(file, ignored).time_since_epoch();
  return fmt::format("{} {} {} {};", status.st_ino, status.st_size, status.st_ctime,
                     static_cast<int64_t>(written.count()));
}

template <class T>
T require(std::string_view source, Result<T> result) {
  if (!result) throw Error("{}: {}", source, result.error());
  return *std::move(result);
}

}  // namespace

Loader::Loader(Flags flags, Environment environment, fs::path self)
    : flags_(std::move(flags)),
      environment_(std::move(environment)),
      self_(std::move(self)),
      file_required_(!flags_.config.empty()) {
  const std::string& given = flags_.config;
  // A shell leaves the tilde of --config=~/file alone.
  file_ = given.empty()             ? environment_.config_file()
          : given.starts_with("~/") ? environment_.home() / given.substr(2)
                                    : fs::absolute(given).lexically_normal();
}

Config Loader::load() {
  versions_.clear();
  Config config;
  Expander expander(environment_);
  ServerList servers(expander, self_, config.warnings);

  const Document document = read_main_file(config);
  const Field root(document);
  if (document.is_json) {
    if (!servers.import(document, Origin::json_config)) {
      root.fail(R"(has no "mcpServers" or "servers" object)");
    }
  } else {
    read_settings(root, expander, config);
    const auto imports = root.find("import");
    if (imports) {
      for (const Field& item : imports->items()) import(expander.path(item), servers, config);
    }
    if (const auto table = root.find("servers")) servers.define(*table, imports.has_value());
  }
  config.servers = servers.finish();
  config.variables = expander.variables();
  apply_overrides(config);

  if (const auto safe = check_exposure(config, config.listen); !safe) {
    if (flags_.listen.empty()) root.find("listen").value_or(root).fail(safe.error());
    throw Error("--listen: {}", safe.error());
  }
  return config;
}

Document Loader::read_main_file(Config& config) {
  watch(file_, config);
  std::error_code ignored;
  if (file_required_ || fs::symlink_status(file_, ignored).type() != fs::file_type::not_found) {
    Document document = read_document(file_);
    file_required_ = true;
    return document;
  }
  for (const auto* extension : {".yaml", ".yml", ".json"}) {
    if (const auto stray = fs::path(file_).replace_extension(extension);
        fs::exists(stray, ignored)) {
      config.warnings.push_back(fmt::format(
          "{} is not read: write TOML in config.toml, or name a JSON file with --config",
          stray.string()));
    }
  }
  return {.file = file_};
}

// The file is another program's, so nothing in it may keep the daemon from running.
void Loader::import(const fs::path& file, ServerList& servers, Config& config) {
  watch(file, config);
  try {
    Document document = read_document(file);
    if (!servers.import(document)) {
      config.warnings.push_back(fmt::format("{}: has no \"mcpServers\" to import", file.string()));
    }
    last_good_imports_[file] = std::move(document);
  } catch (const Error& error) {
    std::error_code ignored;
    if (!fs::exists(file, ignored)) last_good_imports_.erase(file);
    const auto kept = last_good_imports_.find(file);
    const bool is_kept = kept != last_good_imports_.end() && servers.import(kept->second);
    config.warnings.push_back(fmt::format("{}; its servers {}", error.what(),
                                          is_kept ? "stay as they were" : "are not imported"));
  }
}

void Loader::watch(const fs::path& file, Config& config) {
  versions_[file] = version_of(file);
  config.files.push_back(file);
}

void Loader::apply_overrides(Config& config) const {
  if (!flags_.listen.empty()) config.listen = require("--listen", parse_listen(flags_.listen));

  if (!flags_.ollama_url.empty()) {
    config.ollama.url = require("--ollama-url", parse_url(flags_.ollama_url));
  } else if (const std::string url = environment_.get("OLLAMA_URL"); !url.empty()) {
    config.ollama.url = require("OLLAMA_URL", parse_url(url));
  }
  keep_url_secret(config.ollama.url);

  if (!flags_.log_level.empty()) {
    config.log_level = require("--log-level", parse_log_level(flags_.log_level));
  } else if (const std::string level = environment_.get("LOG_LEVEL"); !level.empty()) {
    config.log_level = require("LOG_LEVEL", parse_log_level(level));
  }
}

std::string Loader::current_version() const {
  std::string version;
  for (const auto& file : std::views::keys(versions_)) version += version_of(file);
  return version;
}

std::string Loader::loaded_version() const {
  return fmt::to_string(fmt::join(std::views::values(versions_), ""));
}

}  // namespace mcpd::config
