#include "config/config.h"

#include "base/text.h"

namespace mcpd::config {

const Chat& Config::chat_for(std::string_view model) const {
  // Ollama ignores case in names, and reads "gemma3" as "gemma3:latest".
  const std::string name = to_lower(model);
  const std::string tagged = name.contains(':') ? name : name + ":latest";
  for (const auto& [glob, settings] : models) {
    const std::string pattern = to_lower(glob);
    if (glob_matches(pattern, tagged) || glob_matches(pattern + ":latest", tagged)) return settings;
  }
  return chat;
}

}  // namespace mcpd::config
