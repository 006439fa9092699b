#include "proxy/tools/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include <fmt/ranges.h>

#include "base/log.h"
#include "base/text.h"
#include "proxy/tools/keywords.h"

namespace mcpd::tools {
namespace {

using Vector = std::vector<float>;

constexpr size_t batch_size = 16;
constexpr size_t max_embedded_text = 1000;
constexpr size_t max_query = 2000;
// What was embedded in that time is kept, so a large catalog is done within a few turns.
constexpr auto embedding_time = std::chrono::seconds(20);
// Keywords count for this much beside meaning.
constexpr double keyword_weight = 0.5;

std::string text_to_embed(const Tool& tool) {
  const std::string_view name = utf8_prefix(tool.original->name, max_embedded_text);
  return fmt::format("{}: {}", fmt::join(words_of(name), " "),
                     utf8_prefix(tool.original->description, max_embedded_text));
}

// The request is usually at one end of a long message.
std::string shortened(std::string_view query) {
  if (query.size() <= max_query) return std::string(query);
  return valid_utf8(fmt::format("{}\n{}", query.substr(query.size() - max_query / 2),
                                query.substr(0, max_query / 2)));
}

double cosine(const Vector& a, const Vector& b) {
  const auto dot = [](const Vector& x, const Vector& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const double value = dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
  return std::isfinite(value) ? value : 0;
}

// Stretches the scores from 0 to 1, so that those of two kinds can be added.
void normalise(std::vector<double>& scores) {
  const auto [low, high] = std::ranges::minmax(scores);
  for (double& score : scores) score = high > low ? (score - low) / (high - low) : 0;
}

Task<std::vector<Vector>> vectors_for(const Embedder& embedder, std::vector<std::string> texts) {
  const size_t count = texts.size();
  auto vectors = co_await embedder.embed(std::move(texts));
  if (vectors.size() != count || std::ranges::any_of(vectors, &Vector::empty)) {
    throw Error("the reply does not hold one vector for each text");
  }
  co_return vectors;
}

}  // namespace

class Search::Ranker {
 public:
  // The texts that have no vector of this model and size yet.
  std::vector<std::string> missing(const std::shared_ptr<const Toolbox>& toolbox,
                                   const std::string& model, size_t size) {
    prepare(toolbox);
    if (std::exchange(model_, model) != model) vectors_.clear();
    std::vector<std::string> texts = texts_;
    std::erase_if(texts, [&](const std::string& text) { return vector_of(text, size); });
    return texts;
  }

  void keep(const std::string& model, const std::vector<std::string>& texts,
            const std::vector<Vector>& vectors) {
    for (size_t i = 0; model == model_ && i < texts.size(); ++i) vectors_[texts[i]] = vectors[i];
  }

  Ranking rank(const std::shared_ptr<const Toolbox>& toolbox, std::string_view query,
               const Vector& meaning) {
    prepare(toolbox);
    std::vector<double> scores = keywords_->scores(query);
    if (!meaning.empty()) add_meaning(meaning, scores);
    const Tool* first = toolbox->tools().data();
    Ranking ranking;
    for (size_t i = 0; i < scores.size(); ++i) {
      if (scores[i] > 0) ranking.push_back(first + i);
    }
    std::ranges::stable_sort(ranking, std::greater(),
                             [&](const Tool* tool) { return scores[tool - first]; });
    return ranking;
  }

 private:
  void prepare(const std::shared_ptr<const Toolbox>& toolbox) {
    if (toolbox == toolbox_) return;
    keywords_ = std::make_unique<KeywordIndex>(toolbox->tools());
    toolbox_ = toolbox;
    texts_.clear();
    std::map<std::string, Vector> still_needed;
    for (const Tool& tool : toolbox->tools()) {
      still_needed.insert(vectors_.extract(texts_.emplace_back(text_to_embed(tool))));
    }
    vectors_ = std::move(still_needed);
  }

  const Vector* vector_of(const std::string& text, size_t size) const {
    const auto found = vectors_.find(text);
    return found != vectors_.end() && found->second.size() == size ? &found->second : nullptr;
  }

  void add_meaning(const Vector& meaning, std::vector<double>& scores) const {
    std::vector<double> likeness;
    for (const std::string& text : texts_) {
      const Vector* vector = vector_of(text, meaning.size());
      if (!vector) return;
      likeness.push_back(cosine(*vector, meaning));
    }
    if (scores.size() < 2) return;
    normalise(scores);
    normalise(likeness);
    for (size_t i = 0; i < scores.size(); ++i) scores[i] = keyword_weight * scores[i] + likeness[i];
  }

  std::shared_ptr<const Toolbox> toolbox_;
  std::unique_ptr<KeywordIndex> keywords_;
  std::vector<std::string> texts_;  // one for each tool
  std::string model_;
  std::map<std::string, Vector> vectors_;  // by text, so that they outlast a toolbox
};

Search::Search(Worker& worker) : worker_(worker), ranker_(std::make_shared<Ranker>()) {}

Search::~Search() = default;

Task<Ranking> Search::rank(std::shared_ptr<const Toolbox> toolbox, std::string query,
                           Embedder embedder) {
  query = shortened(trim(query));
  if (query.empty()) co_return Ranking();
  Vector meaning;
  if (!embedder.model.empty()) {
    try {
      if (!co_await within(embedding_time, embed(toolbox, query, embedder, meaning))) {
        throw Error("it is taking too long");
      }
      warned_ = false;
    } catch (const Error& error) {
      if (!std::exchange(warned_, true)) {
        log::warn("ranking tools by keywords alone: {}: {}", embedder.model, error.what());
      }
    }
  }
  co_return co_await worker_.run([ranker = ranker_, toolbox, query, meaning] {
    return ranker->rank(toolbox, query, meaning);
  });
}

// Sets `meaning` to the query's vector, once every tool has one.
Task<> Search::embed(std::shared_ptr<const Toolbox> toolbox, std::string query, Embedder embedder,
                     Vector& meaning) {
  Vector vector = (co_await vectors_for(embedder, std::vector(1, query))).front();
  const auto missing = co_await worker_.run(
      [ranker = ranker_, toolbox, model = embedder.model, size = vector.size()] {
        return ranker->missing(toolbox, model, size);
      });
  for (size_t start = 0; start < missing.size(); start += batch_size) {
    const auto batch =
        std::span(missing).subspan(start, std::min(batch_size, missing.size() - start));
    std::vector<std::string> texts(batch.begin(), batch.end());
    auto vectors = co_await vectors_for(embedder, texts);
    worker_.post([ranker = ranker_, model = embedder.model, texts = std::move(texts),
                  vectors = std::move(vectors)] { ranker->keep(model, texts, vectors); });
  }
  meaning = std::move(vector);
}

}  // namespace mcpd::tools
