#include <gmock/gmock.h>

#include "tests/proxy/tools/fixtures.h"

namespace mcpd::tools {
namespace {

using namespace ::testing;
using namespace tools::testing;

TEST(Toolbox, NamesAreKeptUnlessTheyClash) {
  const auto toolbox = toolbox_of({server("git-hub", {{"create_issue"}, {"get-me"}, {"read_more"}}),
                                   server("lab", {{"create_issue"}, {"a.b"}, {"a-b"}, {"a-b"}})});
  EXPECT_THAT(
      names_in(*toolbox),
      ElementsAre("git_hub_create_issue", "get_me", "git_hub_read_more", "lab_create_issue",
                  MatchesRegex("lab_a_b_[0-9a-f]{6}"), MatchesRegex("lab_a_b_[0-9a-f]{6}")));
  EXPECT_EQ(toolbox->find("git-hub", "get-me")->path(), "git-hub/get-me");
  EXPECT_EQ(toolbox->find("lab", "get-me"), nullptr);
}

TEST(Toolbox, NamesAreSafeUniqueAndIndependentOfOrder) {
  const std::string long_name(200, 'x');
  std::vector<mcp::Tool> tools{{"天气"}, {"时间"}, {""}, {long_name + "1"}, {long_name + "2"}};
  const auto names = names_in(*toolbox_of({server("s", tools)}));
  EXPECT_THAT(names, Each(MatchesRegex("[A-Za-z0-9_]{1,64}")));
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), tools.size());
  std::ranges::reverse(tools);
  EXPECT_THAT(names_in(*toolbox_of({server("s", tools)})),
              ElementsAreArray(names.rbegin(), names.rend()));
}

TEST(Policy, DenyWinsOverAskWhichWinsOverAllow) {
  config::Server server{
      .policy = {.only = {"?"}, .deny = {"d"}, .ask = {"[da]"}, .allow = {"[day]"}}};
  EXPECT_EQ(permission_for(server, {"d"}), std::nullopt);
  EXPECT_EQ(permission_for(server, {"other"}), std::nullopt);
  EXPECT_EQ(permission_for(server, {std::string("y\0z", 3)}), std::nullopt);
  EXPECT_EQ(permission_for(server, {.name = "a", .read_only = true}), Permission::ask);
  EXPECT_EQ(permission_for(server, {"y"}), Permission::allowed);
  EXPECT_EQ(permission_for(server, {"w"}), Permission::ask);
  EXPECT_EQ(permission_for(server, {.name = "r", .read_only = true}), Permission::allowed_alone);
  EXPECT_EQ(permission_for(server, {.name = "r", .read_only = true, .open_world = false}),
            Permission::allowed);
}

std::string advice(const std::string& name, const std::string& tool, const config::Policy& policy) {
  return how_to_allow(toolbox_of({server(name, {{tool}}, policy)})->tools().front());
}

TEST(Policy, SaysWhichLineWouldAllowATool) {
  EXPECT_EQ(advice("files", "write", {.allow = {"mkdir"}}),
            R"(To let it run unasked, set `allow = ["mkdir", "write"]` under `[servers.files]` )"
            "in the config.");
  EXPECT_THAT(advice("files", "write", {.ask = {"x", "w*"}}),
              EndsWith(R"(take `"w*"` out of `ask`, which wins over `allow`.)"));
}

TEST(Policy, ForeignNamesStayTextInTheAdvice) {
  EXPECT_THAT(advice("my files", "*`\"\n", {}),
              HasSubstr(R"(`allow = ["\\*\u0060\"\n"]` under `[servers."my files"]`)"));
}

TEST(Scope, EveryListMustAgree) {
  const auto toolbox =
      toolbox_of({server("files", {{"read-a"}, {"write"}}), server("clock", {{"now"}})});
  const auto included = [&](std::string_view text) {
    std::vector<std::string> names;
    for (const Tool& tool : toolbox->tools()) {
      if (Scope(text).includes(tool)) names.push_back(tool.name);
    }
    return names;
  };
  EXPECT_THAT(included(""), SizeIs(3));
  EXPECT_THAT(included("files/read-*, clock"), ElementsAre("read_a", "now"));
  EXPECT_THAT(included("files/read_a"), ElementsAre("read_a"));
  EXPECT_THAT(included("files,clock;files/w*"), ElementsAre("write"));
  EXPECT_THAT(included("none"), IsEmpty());
  EXPECT_TRUE(Scope("files/x").includes_server("files"));
  EXPECT_FALSE(Scope("files;clock").includes_server("files"));
}

}  // namespace
}  // namespace mcpd::tools
