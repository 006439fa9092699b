#pragma once

#include <map>
#include <string>

#include "proxy/ollama/upstream.h"

namespace mcpd::ollama {

// What a turn needs to know of its model.
struct Model {
  bool chats = true;  // an embedding model does not
  bool tools = false;
  bool vision = false;
  bool thinking = false;
  std::string system;    // the Modelfile's SYSTEM
  std::string preamble;  // the text of its MESSAGEs, which Ollama puts before every chat
  // What Ollama will really use for the request, not what the model was trained with.
  int64_t context = 0;
  // Real tokens for each estimated one, as last measured.
  double token_ratio = 1;
};

// Asks Ollama about models, and remembers the answers.
class Models {
 public:
  // `fields` are those of a chat request: its options decide the context. If Ollama's default
  // applies, the model is loaded to learn it. Throws Refusal for an unknown model.
  Task<Model> lookup(Upstream& upstream, std::string name, const json::object& fields = {},
                     http::Headers headers = {});

  // Loads nothing. Unless the model is loaded anyway, `context` is then the least that Ollama's
  // default can be.
  static Task<Model> peek(Upstream& upstream, std::string name, int64_t num_ctx);

  void set_token_ratio(std::string_view name, double ratio);
  void forget() { known_.clear(); }

 private:
  struct Known {
    Model model;
    std::string digest;
    int64_t trained_context = 0;
    int64_t own_context = 0;      // the Modelfile's
    int64_t default_context = 0;  // the server's, for this model
    bool remote = false;
    Clock::time_point checked;
    Clock::time_point used;
  };

  static Known read_show(JsonView show);

  std::map<std::string, Known> known_;
};

}  // namespace mcpd::ollama
