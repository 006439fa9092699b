#include "proxy/tools/offer.h"

#include <gmock/gmock.h>

#include "proxy/tools/tokens.h"
#include "tests/proxy/tools/fixtures.h"

namespace mcpd::tools {
namespace {

using namespace ::testing;
using namespace tools::testing;
using Kind = Target::Kind;

std::vector<std::string> declared(const Offer& offer) {
  std::vector<std::string> names;
  for (const std::string_view declaration : offer.declarations()) {
    names.emplace_back(parsed(declaration).at("function").at("name").as_string());
  }
  return names;
}

std::string prompt_of(const Offer& offer) {
  return fmt::format("{}{}", fmt::join(offer.declarations(), ""), offer.notes());
}

json::array client_tools(std::initializer_list<const char*> names) {
  json::array tools;
  for (const char* name : names) tools.push_back({{"function", {{"name", name}}}});
  return tools;
}

// a000, a001...
mcp::Offering many(const std::string& name, int count, std::string instructions = "") {
  std::vector<mcp::Tool> tools;
  tools.reserve(count);
  for (int i = 0; i < count; ++i) {
    tools.push_back({fmt::format("{}{:03}", name, i), "Does one of many things for the user.",
                     parsed(R"({"properties": {"path": {"type": "string"}}})")});
  }
  return server(name, tools, {}, std::move(instructions));
}

class Offering : public Test {
 protected:
  Ranking ranking(std::initializer_list<const char*> names) const {
    Ranking tools;
    for (const char* name : names) tools.push_back(toolbox->named(name));
    return tools;
  }

  Offer offer_for(std::initializer_list<const char*> best, Selection previous = {},
                  int64_t tokens = 1500) const {
    Offer offer(toolbox, {.previous = std::move(previous)});
    offer.set_ranking(ranking(best));
    offer.fit(tokens);
    return offer;
  }

  std::shared_ptr<const Toolbox> toolbox = toolbox_of({many("a", 50), many("b", 50)});
};

TEST_F(Offering, ACatalogThatFitsIsSentWhole) {
  Offer offer(toolbox, {});
  EXPECT_FALSE(offer.needs_ranking(20'000));
  offer.fit(20'000);
  EXPECT_EQ(declared(offer), names_in(*toolbox));
  EXPECT_EQ(offer.declarations()[0].data(), toolbox->tools()[0].declaration.data());
  EXPECT_EQ(offer.notes(), "");
  EXPECT_THAT(offer.selection(), IsEmpty());
}

TEST_F(Offering, OtherwiseTheBestAreDeclaredAndTheRestNamed) {
  const Offer offer = offer_for({"b049", "a030"});
  EXPECT_TRUE(offer.needs_ranking(1500));
  EXPECT_THAT(declared(offer), IsSupersetOf({"b049", "a030", "load_tools"}));
  EXPECT_THAT(offer.notes(), AllOf(HasSubstr("first call load_tools"), Not(HasSubstr("b049"))));
  for (const auto& name : names_in(*toolbox)) EXPECT_THAT(prompt_of(offer), HasSubstr(name));
}

TEST_F(Offering, StaysWithinEverySize) {
  toolbox = toolbox_of({many("a", 40, std::string(3000, 'z')), many("b", 40)});
  Offer shrinking = offer_for({"b009"}, {}, 6000);
  shrinking.add_read_more();
  for (int64_t tokens = 6000; tokens > -100; tokens -= 97) {
    shrinking.squeeze(tokens);
    for (const Offer& offer : {shrinking, offer_for({"b009"}, {}, tokens)}) {
      EXPECT_LE(estimate_tokens(prompt_of(offer)), offer.tokens());
      EXPECT_LE(offer.tokens(), std::max<int64_t>(tokens, 0));
      if (offer.size() > 0) EXPECT_THAT(declared(offer), Contains("b009"));
    }
  }
}

TEST_F(Offering, TheIndexGivesWayFirstAndComesBack) {
  Offer offer = offer_for({"b049"});
  const auto tools = declared(offer);
  const std::string before = prompt_of(offer);
  offer.squeeze(offer.tokens() - 100);
  EXPECT_THAT(offer.notes(), HasSubstr(" more)"));
  offer.squeeze(offer.tokens_without_index());
  EXPECT_EQ(declared(offer), tools);
  EXPECT_EQ(offer.notes(), "");
  offer.fit(1600);
  EXPECT_EQ(prompt_of(offer), before);
}

TEST_F(Offering, ASmallerShareStillNamesEveryTool) {
  Offer offer = offer_for({"b049"});
  offer.fit(1200);
  for (const auto& name : names_in(*toolbox)) EXPECT_THAT(prompt_of(offer), HasSubstr(name));
}

TEST_F(Offering, ReadMoreDisplacesNothing) {
  Offer offer = offer_for({"b049"});
  const std::string notes = offer.notes();
  offer.add_read_more();
  EXPECT_EQ(declared(offer).back(), "read_more");
  EXPECT_EQ(offer.notes(), notes);
}

TEST_F(Offering, TheNextTurnChangesOnlyIfItMust) {
  for (const int count : {50, 1000}) {
    toolbox = toolbox_of({many("a", count), many("b", count)});
    Offer first = offer_for({"b049", "a030"});
    first.use(*toolbox->named("b049"));
    EXPECT_EQ(prompt_of(offer_for({}, first.selection())), prompt_of(first));
    EXPECT_EQ(prompt_of(offer_for({"a030"}, first.selection(), 1600)), prompt_of(first));
    EXPECT_THAT(declared(offer_for({"a045"}, first.selection())), IsSupersetOf({"a045", "b049"}));
  }
}

TEST_F(Offering, LoadsByNameServerAndQuery) {
  Offer offer = offer_for({"a001"});
  const json::object by_name{{"names", json::array{"B-048", "a.a047"}}};
  EXPECT_EQ(offer.query_of(by_name), "");
  EXPECT_THAT(offer.load(by_name, {}), StartsWith("Loaded: b048, a047."));
  EXPECT_THAT(offer.load({{"name", "b048, a047"}}, {}), StartsWith("Loaded: b048, a047."));
  EXPECT_THAT(offer.load({{"names", json::array{"b"}}}, {}), HasSubstr("Not loaded: "));

  const json::object by_query{{"names", json::array{"mail"}}, {"query", "send"}};
  EXPECT_EQ(offer.query_of(by_query), "send mail");
  EXPECT_THAT(offer.load(by_query, ranking({"a044"})), StartsWith("Loaded: a044."));
  EXPECT_THAT(offer.load({}, {}), StartsWith("Error: no tool matches"));
  EXPECT_THAT(declared(offer), IsSupersetOf({"b048", "a047", "b000", "a044", "a001"}));
  EXPECT_LE(offer.tokens(), 1500);
}

TEST_F(Offering, AToolComesWithThoseWhoseNamesContainItsOwn) {
  toolbox =
      toolbox_of({many("a", 60), server("s", {{"get"}, {"forget_all"}, {"get_one"}, {"a0"}})});
  EXPECT_THAT(declared(offer_for({"get"})), IsSupersetOf({"get", "forget_all", "get_one"}));
  // That family cannot fit, so the model is not tempted by their names.
  const Offer alone = offer_for({"a0"});
  EXPECT_THAT(declared(alone), Contains("a0"));
  EXPECT_THAT(alone.notes(), Not(HasSubstr("a059")));
}

TEST_F(Offering, InstructionsComeWithTheirServersTools) {
  toolbox = toolbox_of({many("a", 50, "Mind the gap."), many("b", 50, "Never shown.")});
  Offer offer(toolbox, {.scope = "a"});
  for (const int64_t tokens : {20'000, 1000}) {
    offer.fit(tokens);
    EXPECT_THAT(offer.notes(), AllOf(HasSubstr("Mind the gap."), Not(HasSubstr("Never"))));
  }
}

TEST_F(Offering, NearMissesResolveIfUnambiguous) {
  toolbox = toolbox_of(
      {server("hub", {{"create_issue"}, {"get-me"}}), server("lab", {{"create_issue"}})});
  const Offer offer(toolbox, {});
  for (const char* name :
       {"GetMe", "get-me", "hub.get_me", "functions.get_me", "mcp__hub__get-me"}) {
    EXPECT_EQ(offer.resolve(name).name, "get_me");
  }
  for (const char* name : {"create_issue", "lab.get_me", "get", "", "_"}) {
    EXPECT_EQ(offer.resolve(name).kind, Kind::unknown) << name;
  }
  EXPECT_THAT(offer.explain_unknown("create_issue"),
              HasSubstr("hub_create_issue or lab_create_issue"));

  const Offer narrow(toolbox, {.scope = "lab"});
  EXPECT_EQ(narrow.resolve("create_issue").name, "lab_create_issue");
  EXPECT_EQ(narrow.resolve("hub_create_issue").kind, Kind::unknown);
  EXPECT_EQ(narrow.resolve("GetMe").kind, Kind::unknown);
}

TEST_F(Offering, TheClientsToolsKeepTheirNames) {
  Offer offer(toolbox, {.client_tools = client_tools({"a000", "load_tools", "read_more"})});
  offer.add_read_more();
  offer.fit(1500);
  EXPECT_THAT(declared(offer), IsSupersetOf({"a000", "a_a000", "load_tools", "mcpd_load_tools",
                                             "read_more", "mcpd_read_more"}));
  EXPECT_EQ(offer.resolve("a000").kind, Kind::client_tool);
  EXPECT_EQ(offer.resolve("a_a000").tool, toolbox->named("a000"));
  EXPECT_EQ(offer.resolve("load_tools").kind, Kind::client_tool);
  EXPECT_EQ(offer.resolve(offer.read_more_name()).kind, Kind::read_more);
  EXPECT_THAT(offer.notes(), HasSubstr("call mcpd_load_tools"));
}

TEST_F(Offering, ToolsThatAskCanBeLeftOutButStillResolve) {
  Offer offer(toolbox, {.without_approval = true});
  offer.fit(20'000);
  EXPECT_FALSE(offer.has_candidates());
  EXPECT_THAT(offer.declarations(), IsEmpty());
  EXPECT_EQ(offer.resolve("a000").kind, Kind::server_tool);
}

}  // namespace
}  // namespace mcpd::tools
