#include "proxy/loop/loop.h"

#include "proxy/loop/turn_runner.h"

namespace mcpd::loop {

Loop::Loop(const Executor& executor, std::shared_ptr<const config::Config> config, mcp::Pool& pool,
           const std::filesystem::path& state_folder)
    : services_(std::make_unique<Services>(executor, pool, state_folder)) {
  configure(std::move(config));
}

Loop::~Loop() = default;

void Loop::configure(std::shared_ptr<const config::Config> config) {
  if (!services_->config || services_->config->ollama != config->ollama) {
    services_->upstream = std::make_shared<ollama::Upstream>(config->ollama);
    services_->models.forget();
  }
  services_->memory.configure(config->state);
  services_->config = std::move(config);
}

std::shared_ptr<const config::Config> Loop::config() const { return services_->config; }

std::shared_ptr<ollama::Upstream> Loop::upstream() const { return services_->upstream; }

Task<> Loop::serve(ChatRequest request, Caller caller, Sink& sink) {
  TurnRunner runner(*services_, std::move(caller), sink);
  co_await runner.run(std::move(request));
}

void Loop::forget_models() { services_->models.forget(); }

std::shared_ptr<const tools::Toolbox> Loop::toolbox() { return services_->toolbox(); }

const History& Loop::history() const { return services_->history; }

std::string Loop::storage_problem() const {
  const std::string problem = services_->memory.problem();
  return problem.empty() ? services_->audit.problem() : problem;
}

void forget_conversations(const std::filesystem::path& state_folder) {
  Stores::forget(state_folder);
}

}  // namespace mcpd::loop
