#include "proxy/http/route.h"

#include <gmock/gmock.h>

namespace mcpd::proxy {
namespace {

TEST(Route, DecodesThePathAndKeepsTheTargetAsWritten) {
  const Route route = parse_route("/api/%63hat?x=%zz").value();
  EXPECT_EQ(route.path, "/api/chat");
  EXPECT_EQ(route.target, "/api/%63hat?x=%zz");
  EXPECT_EQ(route.scope, "");
}

TEST(Route, TakesTheScopeOutOfThePath) {
  const std::array<std::string_view, 3> cases[] = {
      {"/with/files,clock/api/chat", "files,clock", "/api/chat"},
      {"/with/files%2Fread_*/v1/models?a=b", "files/read_*", "/v1/models?a=b"},
      {"/with/files//api/chat", "files", "/api/chat"},
      {"/with/files/", "files", "/"},
      {"/with/files", "files", "/"},
      {"/with/files?a=/b", "files", "/?a=/b"}};
  for (const auto& [written, scope, target] : cases) {
    const Route route = parse_route(written).value();
    EXPECT_EQ(route.scope, scope) << written;
    EXPECT_EQ(route.target, target) << written;
  }
}

TEST(Route, RefusesWhatIsNoPlainPath) {
  for (const char* target : {"", "*", "http://a/api/chat", "/%zz", "/a/../b", "/a/%2e%2e", "/with/",
                             "/with//api/chat", "/with/%20/api/chat", "/with/a/../api/chat"}) {
    EXPECT_FALSE(parse_route(target)) << target;
  }
}

TEST(Route, JoinsEveryScopeSoThatEachNarrows) {
  const Route route = parse_route("/with/a,b/api/chat").value();
  EXPECT_EQ(tool_scope(route, {{"x-mcp-tools", "b/x*"}, {"X-MCP-Tools", ""}, {"X-MCP-Tools", "b"}}),
            "a,b;b/x*;b");
  EXPECT_EQ(tool_scope({}, {{"X-MCP-Tools", "b"}}), "b");
  EXPECT_TRUE(wants_no_tools("a,b; None"));
  EXPECT_FALSE(wants_no_tools("nonesuch"));
  EXPECT_FALSE(wants_no_tools(""));
}

TEST(Route, DescribesTheCaller) {
  loop::Caller caller;
  describe_caller(caller, {{"X-OpenWebUI-User-Id", "7"}, {"X-OpenWebUI-Task", ""}});
  EXPECT_EQ(std::tie(caller.user, caller.can_answer, caller.background),
            std::tuple("7", true, false));
  describe_caller(caller, {{"X-OpenWebUI-User-Id", "7"},
                           {"X-MCP-User", "ann"},
                           {"X-MCP-Ask", "Never"},
                           {"X-OpenWebUI-Task", "title_generation"}});
  EXPECT_EQ(std::tie(caller.user, caller.can_answer, caller.background),
            std::tuple("ann", false, true));
}

TEST(Route, KeepsOurOwnAndHopByHopHeadersFromOllama) {
  const http::Headers sent{{"Host", "a"},          {"Origin", "app://x"},  {"Connection", "x-hop"},
                           {"X-Hop", "1"},         {"TE", "trailers"},     {"X-MCP-User", "ann"},
                           {"authorization", "k"}, {"User-Agent", "curl"}, {"x-api-key", "k"}};
  EXPECT_EQ(for_upstream(sent, true), (http::Headers{{"User-Agent", "curl"}}));
  EXPECT_EQ(for_upstream(sent, false),
            (http::Headers{{"authorization", "k"}, {"User-Agent", "curl"}, {"x-api-key", "k"}}));
}

TEST(Route, KeepsTheScopeThroughARedirectAndDropsUpstreamCors) {
  const http::Headers answered{{"Location", "/api/chat"}, {"Access-Control-Allow-Origin", "*"}};
  EXPECT_EQ(for_client(answered, parse_route("/with/a/api/chat/").value()),
            (http::Headers{{"Location", "/with/a/api/chat"}}));
}

}  // namespace
}  // namespace mcpd::proxy
