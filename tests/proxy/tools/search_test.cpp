#include "proxy/tools/search.h"

#include <gmock/gmock.h>

#include "proxy/tools/keywords.h"
#include "tests/proxy/tools/fixtures.h"
#include "tests/support/run.h"

namespace mcpd::tools {
namespace {

using namespace ::testing;
using namespace tools::testing;
using Vectors = std::vector<std::vector<float>>;

class Searching : public Test {
 protected:
  std::vector<std::string> ranked(const std::string& query, const std::string& model = "") {
    std::optional<Ranking> ranking;
    const Embedder embedder{model, std::bind_front(&Searching::embed, this)};
    mcpd::testing::run(store_result(search.rank(toolbox, query, embedder), ranking));
    std::vector<std::string> names;
    for (const Tool* tool : *ranking) names.push_back(tool->name);
    return names;
  }

  // Knows that a folder is a directory.
  Task<Vectors> embed(std::vector<std::string> texts) {
    if (broken) throw Error("no such model");
    Vectors vectors;
    for (const std::string& text : texts) {
      ++embedded;
      vectors.push_back({text.contains("folder") || text.contains("directory") ? 1.F : 0.F, 0.1F});
    }
    co_return vectors;
  }

  mcp::Offering files = server(
      "files", {{"listEntries", "Shows a directory."},
                {"send", "Posts.", parsed(R"({"properties": {"recipient": {"type": "string"}}})")},
                {"forecast", "查询城市天气"}});
  std::shared_ptr<const Toolbox> toolbox = toolbox_of({files});
  Worker worker;
  Search search{worker};
  int embedded = 0;
  bool broken = false;
};

TEST(Words, IdentifiersAndUnspacedScriptsComeApart) {
  EXPECT_THAT(words_of("getHTTPStatus_v2, café 天气好。雨"),
              ElementsAre("get", "HTTP", "Status", "v", "2", "café", "天气", "气好", "雨"));
}

TEST_F(Searching, MatchesStemsParametersAndChinese) {
  EXPECT_THAT(ranked("listing an entry"), ElementsAre("listEntries"));
  EXPECT_THAT(ranked("recipients"), ElementsAre("send"));
  EXPECT_THAT(ranked("北京天气怎么样"), ElementsAre("forecast"));
  EXPECT_THAT(ranked("a folder"), IsEmpty());
}

TEST_F(Searching, AnAddressFindsTheToolsThatTakeOne) {
  toolbox = toolbox_of({server("s", {{"fetch", "Gets a URL."}, {"read", "Reads a path."}})});
  EXPECT_THAT(ranked("Fasse https://example.org/a zusammen"), ElementsAre("fetch"));
  EXPECT_THAT(ranked("/tmp/a.txt 写了什么"), ElementsAre("read"));
  EXPECT_THAT(ranked("Lis ~/a.txt"), ElementsAre("read"));
  EXPECT_THAT(ranked("oui/non, 6 / 3"), IsEmpty());
}

TEST_F(Searching, AQueryIsOnlyEverText) {
  EXPECT_THAT(ranked("\"send\" NEAR( OR * name: ^ \xff 😀"), ElementsAre("send"));
  EXPECT_THAT(ranked("?!"), IsEmpty());
  EXPECT_THAT(ranked(std::string(100'000, 'x') + " send"), ElementsAre("send"));
}

TEST_F(Searching, RanksByMeaningAndEmbedsEachToolOnce) {
  EXPECT_EQ(ranked("my folder", "e").at(0), "listEntries");
  EXPECT_EQ(embedded, 3 + 1);
  toolbox = toolbox_of({files, server("clock", {{"now"}})});
  EXPECT_EQ(ranked("my folder", "e").at(0), "listEntries");
  EXPECT_EQ(embedded, 4 + 2);
  ranked("my folder", "another");
  EXPECT_EQ(embedded, 8 + 3);
}

TEST_F(Searching, CarriesOnByKeywordsIfEmbeddingFails) {
  broken = true;
  EXPECT_THAT(ranked("send my folder", "e"), ElementsAre("send"));
}

}  // namespace
}  // namespace mcpd::tools
