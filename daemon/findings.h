#pragma once

#include "proxy/ollama/models.h"
#include "proxy/tools/toolbox.h"

// What `doctor` concludes from what it saw.
namespace mcpd {

struct Finding {
  enum class Level { ok, note, warning, problem };

  Level level = Level::ok;
  std::string subject;
  std::string message;
  std::string advice;  // what to do; only `ok` has none
  std::vector<std::string> last_stderr;
};

using Findings = std::vector<Finding>;

// Whether the server started, and whether its policy does what was meant.
Findings judge_server(const config::Server& server, const mcp::Status& status,
                      const tools::Toolbox& toolbox);

Finding judge_model(const std::string& name, const ollama::Model& model,
                    const config::Config& config, int64_t catalog_tokens);

}  // namespace mcpd
