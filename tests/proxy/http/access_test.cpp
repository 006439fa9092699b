#include "proxy/http/access.h"

#include <gmock/gmock.h>

#include "proxy/http/rejection.h"

namespace mcpd::proxy {
namespace {

using asio::ip::make_address;

class Access : public ::testing::Test {
 protected:
  // 200 if the request is admitted.
  int status(http::Headers headers, std::string_view target = "/api/chat") {
    response = {};
    try {
      pass =
          admit(config, site, make_address(peer), {.method = method, .headers = std::move(headers)},
                parse_route(target).value(), response);
      return 200;
    } catch (const Rejection& rejection) {
      return rejection.status;
    }
  }

  void listen_on_the_network() {
    site.on_loopback = false;
    peer = "172.17.0.2";
    config.allow_from = {{make_address("::ffff:172.17.0.0").to_v6().to_bytes(), 96 + 16}};
  }

  config::Config config;
  Site site{.hostname = "laptop", .addresses = {make_address("100.64.0.1")}};
  std::string peer = "127.0.0.1";
  std::string method = "POST";
  http::Headers response;
  Pass pass;
};

TEST_F(Access, TakesOnlyLocalHostsOnLoopback) {
  for (const char* host :
       {"", "LocalHost:1", "127.0.0.2", "[::1]:11435", "0.0.0.0", "192.168.1.2:1", "100.64.0.1",
        "laptop:1", "a.localhost", "host.docker.internal:1"}) {
    EXPECT_EQ(status({{"Host", host}}), 200) << host;
  }
  for (const char* host :
       {"a.example", "localhost.example", "203.0.113.1", "other", "[", "a.local.b"}) {
    EXPECT_EQ(status({{"Host", host}}), 403) << host;
  }
}

TEST_F(Access, RefusesAStrangersNameOffLoopbackToo) {
  listen_on_the_network();
  EXPECT_EQ(status({{"Host", "a.example:1"}, {"Origin", "http://a.example:1"}}), 403);
  EXPECT_EQ(status({{"Host", "a.example:1"}}, "/mcpd/status"), 403);
  EXPECT_EQ(status({{"Host", "container:1"}}), 200);
  EXPECT_EQ(status({{"Host", "203.0.113.1:1"}}), 200);
  config.origins = {"http://a.example:1"};
  EXPECT_EQ(status({{"Host", "a.example:1"}}), 200);
}

TEST_F(Access, ServesListedAddressesAndThisMachine) {
  listen_on_the_network();
  const std::pair<const char*, int> cases[] = {{"172.17.255.1", 200}, {"::ffff:172.17.0.9", 200},
                                               {"::1", 200},          {"::ffff:127.0.0.1", 200},
                                               {"172.18.0.1", 403},   {"fe80::1", 403}};
  for (const auto& [address, expected] : cases) {
    peer = address;
    EXPECT_EQ(status({}), expected) << address;
  }
}

TEST_F(Access, NeedsBothAddressAndKeyIfBothAreListed) {
  listen_on_the_network();
  config.api_keys = {"secret"};
  EXPECT_EQ(status({}), 401);
  peer = "10.0.0.1";
  EXPECT_EQ(status({{"X-Api-Key", "secret"}}), 403);
  config.allow_from.clear();
  EXPECT_EQ(status({{"X-Api-Key", "secret"}, {"Host", "any.example"}}), 200);
  config.api_keys.clear();
  EXPECT_EQ(status({}), 403);
}

TEST_F(Access, ChecksKeys) {
  config.api_keys = {"first", "second"};
  EXPECT_EQ(status({{"Authorization", "bearer  second"}}), 200);
  EXPECT_EQ(std::tie(pass.key_name, pass.credential), std::tuple("key 2", "second"));
  EXPECT_EQ(status({{"Authorization", "Bearer dummy"}, {"x-api-key", "first"}}), 200);
  for (const char* wrong : {"", "Bearer", "Bearer firs", "Bearer first1", "Basic first"}) {
    EXPECT_EQ(status({{"Authorization", wrong}}), 401) << wrong;
  }
  for (const char* open : {"/mcpd/", "/mcpd/health", "/mcpd/assets/page.js"}) {
    EXPECT_EQ(status({}, open), 200) << open;
  }
  for (const char* closed : {"/", "/mcpd/status", "/mcpd/metrics", "/with/a/mcpd/tools"}) {
    EXPECT_EQ(status({}, closed), 401) << closed;
  }
}

TEST_F(Access, KeepsAForeignKeyAsTheCredential) {
  EXPECT_EQ(status({{"Authorization", "Bearer theirs"}}), 200);
  EXPECT_EQ(std::tie(pass.key_name, pass.credential), std::tuple("", "theirs"));
}

TEST_F(Access, AllowsOllamasOriginsAndTheListedOnes) {
  config.origins = {"https://*.Chat.example", "http://[::1]:3000"};
  for (const char* origin : {"http://localhost", "https://127.0.0.1:8443", "vscode-webview://x",
                             "https://a.chat.example", "http://[::1]:3000"}) {
    EXPECT_EQ(status({{"Origin", origin}}), 200) << origin;
    EXPECT_EQ(response.get("Access-Control-Allow-Origin"), origin);
    EXPECT_EQ(status({{"Origin", origin}}, "/mcpd/health"), 403) << origin;
  }
  for (const char* origin : {"null", "http://localhost.example", "https://chat.example.org"}) {
    EXPECT_EQ(status({{"Origin", origin}}), 403) << origin;
    EXPECT_EQ(response, http::Headers());
  }
  EXPECT_EQ(status({{"Host", "laptop:1"}, {"Origin", "http://laptop:1"}}, "/mcpd/status"), 200);
}

TEST_F(Access, LetsABrowserAskFirstAndReadTheRefusal) {
  config.api_keys = {"secret"};
  const http::Headers headers{{"Origin", "app://a"},
                              {"Access-Control-Request-Headers", "x-api-key"}};
  EXPECT_EQ(status(headers), 401);
  EXPECT_EQ(response.get("Access-Control-Allow-Origin"), "app://a");
  method = "OPTIONS";
  EXPECT_EQ(status(headers), 200);
  EXPECT_EQ(response.get("Access-Control-Allow-Headers"), "x-api-key");
}

}  // namespace
}  // namespace mcpd::proxy
