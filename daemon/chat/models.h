#pragma once

#include "daemon/chat/backend.h"

namespace mcpd::chat {

struct Model {
  std::string name;
  bool vision = false;
};

// The model of that name, or without one the config's, or else the newest one that can chat and
// runs on Ollama's own machine. Throws Error, which says what to do.
Task<Model> find_model(Backend& backend, std::string name);

Task<> print_models(Backend& backend, std::string current);

}  // namespace mcpd::chat
