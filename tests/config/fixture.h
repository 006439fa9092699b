#pragma once

#include <gmock/gmock.h>

#include "base/files.h"
#include "config/loader.h"
#include "tests/support/run.h"

namespace mcpd::config {

// A home folder with config files in it.
class ConfigTest : public ::testing::Test {
 protected:
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text) const {
    replace_file(home / name, text);
    return home / name;
  }

  Loader loader() const { return {flags, Environment(variables), "/bin/self"}; }

  Config load(std::string_view text, const std::string& name = "config.toml") {
    flags.config = write(name, text);
    return loader().load();
  }

  // With paths from the home folder on.
  std::string error_of(std::string_view text, const std::string& name = "config.toml") {
    try {
      load(text, name);
    } catch (const Error& error) {
      const std::string_view message = error.what();
      return std::string(
          message.substr(message.starts_with(home.string()) ? home.string().size() + 1 : 0));
    }
    return "no error";
  }

  Server only_server(std::string_view text, const std::string& name = "config.toml") {
    const Config config = load(text, name);
    EXPECT_EQ(config.servers.size(), 1U);
    return config.servers.at(0);
  }

  mcpd::testing::ScratchFolder scratch;
  std::filesystem::path home = scratch.path();
  Environment::Variables variables{{"HOME", home}};
  Flags flags;
};

}  // namespace mcpd::config
