#pragma once

#include <functional>
#include <memory>

#include "base/worker.h"
#include "proxy/tools/toolbox.h"

namespace mcpd::tools {

// Tools that match a query, best first.
using Ranking = std::vector<const Tool*>;

// Ollama's /api/embed: one vector for each text, or Error.
struct Embedder {
  std::string model;  // empty to rank by keywords alone
  std::function<Task<std::vector<std::vector<float>>>(std::vector<std::string>)> embed;
};

// Ranks tools by keywords, and by meaning too if the embedder works. Keeps its index and vectors
// from one query to the next, and does its heavy work on `worker`.
class Search {
 public:
  explicit Search(Worker& worker);
  ~Search();

  Task<Ranking> rank(std::shared_ptr<const Toolbox> toolbox, std::string query, Embedder embedder);

 private:
  class Ranker;

  Task<> embed(std::shared_ptr<const Toolbox> toolbox, std::string query, Embedder embedder,
               std::vector<float>& meaning);

  Worker& worker_;
  std::shared_ptr<Ranker> ranker_;  // used only on the worker
  bool warned_ = false;
};

}  // namespace mcpd::tools
