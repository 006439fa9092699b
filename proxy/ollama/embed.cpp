#include "proxy/ollama/embed.h"

namespace mcpd::ollama {

Task<std::vector<std::vector<float>>> embed(std::shared_ptr<Upstream> upstream, std::string model,
                                            std::vector<std::string> texts) {
  const json::value answer = co_await upstream->ask(
      "/api/embed", json::object{{"model", model}, {"input", json::value_from(texts)}});
  auto vectors =
      json::try_value_to<std::vector<std::vector<float>>>(JsonView(answer)["embeddings"].value());
  if (!vectors || vectors->size() != texts.size()) {
    throw Error("{} did not return a vector for each text", model);
  }
  co_return std::move(*vectors);
}

}  // namespace mcpd::ollama
