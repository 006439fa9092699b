#pragma once

#include "proxy/ollama/upstream.h"

namespace mcpd::ollama {

// One vector for each text.
Task<std::vector<std::vector<float>>> embed(std::shared_ptr<Upstream> upstream, std::string model,
                                            std::vector<std::string> texts);

}  // namespace mcpd::ollama
