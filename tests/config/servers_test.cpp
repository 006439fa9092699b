#include "base/secrets.h"
#include "base/text.h"
#include "tests/config/fixture.h"

namespace mcpd::config {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

using Servers = ConfigTest;
using Imports = ConfigTest;
using Secrets = ConfigTest;

auto named(const char* name) { return Field(&Server::name, name); }

TEST_F(Servers, AreRead) {
  variables["WHO"] = "me";
  const Server server = only_server(R"(
    [servers.files]
    command = "./bin/serve"
    args = ["~/notes", "a~", "${WHO}${WHO}", "$WHO", "$${WHO}", "${NO:-else}", 8080]
    env = { "é" = 3.10, DEBUG = true, DAY = 2026-01-31 }
    cwd = "work"
    timeout = 0.5
    lazy = true
    idle_timeout = 10
    only = ["a*"]
    deny = ["b"]
    ask = ["c"]
    allow = ["d"]
    [servers.off]
    command = "x"
    enabled = false
  )",
                                    "my café/config.toml");
  EXPECT_EQ(server.launch.command, home / "my café/work/./bin/serve");
  EXPECT_EQ(server.launch.cwd, home / "my café/work");
  EXPECT_THAT(server.launch.args,
              ElementsAre(home / "notes", "a~", "meme", "$WHO", "${WHO}", "else", "8080"));
  EXPECT_THAT(server.launch.env,
              ElementsAre(Pair("DAY", "2026-01-31"), Pair("DEBUG", "true"), Pair("é", "3.10")));
  EXPECT_EQ(server.policy, (Policy{{"a*"}, {"b"}, {"c"}, {"d"}}));
  EXPECT_EQ(server.timeout, 500ms);
  EXPECT_EQ(server.idle_timeout, 10s);
  EXPECT_TRUE(server.lazy);
}

TEST_F(Servers, AVariablesValueIsNotExpandedAgain) {
  variables["A"] = "~/${B}";
  EXPECT_THAT(only_server("servers.a = {command = 'a', args = ['${A}']}").launch.args,
              ElementsAre("~/${B}"));
}

TEST_F(Servers, AnUnsetVariableStopsOnlyItsServer) {
  const Config config = load(R"([servers.a]
    command = "a"
    env = { A = "${ONE}", B = "${TWO}" }
    [servers.b]
    url = "https://b.example/mcp")");
  EXPECT_THAT(config.servers.at(0).launch.problem,
              HasSubstr("config.toml:3: servers.a.env.A: the environment variable ONE is not set"));
  EXPECT_EQ(config.servers.at(1).launch.problem, "");
  EXPECT_THAT(config.variables, ElementsAre("ONE", "TWO"));
}

TEST_F(Servers, ACommandLineIsExplainedButAPathMayHaveSpaces) {
  write("My Tools/run it", "");
  write("bin/node", "");
  const auto problem_with = [&](std::string_view command) {
    return only_server(fmt::format("servers.a.command = '{}'", command)).launch.problem;
  };
  const auto explained = AllOf(HasSubstr(R"(args = ["FIRST")"), Not(HasSubstr("hush")));
  EXPECT_THAT(problem_with("npx -y @a/b --token hush"), explained);
  EXPECT_THAT(problem_with("~/bin/node hush.js"), explained);
  EXPECT_EQ(problem_with("My Tools/run it"), "");
}

TEST_F(Servers, TheClockRunsAloneOrWhenNamed) {
  EXPECT_TRUE(only_server("[servers]").built_in);
  EXPECT_FALSE(only_server("servers.a.command = 'a'").built_in);
  EXPECT_FALSE(only_server("servers.clock.command = 'mine'").built_in);
  EXPECT_THAT(load("servers.a.command = 'a'\n[servers.clock]").servers,
              ElementsAre(named("a"), Field(&Server::built_in, true)));
  EXPECT_THAT(load("servers.clock.enabled = false").servers, IsEmpty());
}

TEST_F(Servers, LoadAlikeAsPeopleSaveThem) {
  const Launch expected{
      .command = "npx", .args = {"-y"}, .env = {{"A", "1.50"}, {"B", "false"}}, .cwd = home};
  const std::string samples[] = {
      "# mine\n[servers.a]\ncommand = \"npx\"\nargs = [\n\"-y\",\n]\nenv = { A = 1.50, B = false "
      "}\n",
      R"(// mine
      {"mcpServers": {"a": { /* one
        */ "command": "npx", "args": ["-y",], "url": null,
        "env": {"A": 1.50
        , "B": false,},},},} // end
      )"};
  for (const std::string& text : samples) {
    for (const auto& saved :
         {text, std::string(trim(text)), "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n")}) {
      EXPECT_EQ(only_server(saved, "servers").launch, expected) << saved;
    }
  }
}

TEST_F(Imports, ReadVsCode) {
  variables["TOKEN"] = "t";
  const Config config = load(R"({"inputs": [], "servers": {
    "io.github/a": {"type": "stdio", "command": "a", "args": ["${workspaceFolder}${/}src", "${userHome}"]},
    "b": {"type": "http", "url": "https://b.example", "headers": {"A": "${env:TOKEN}"}},
    "c": {"command": "c", "env": {"A": "${input:key}"}}}})",
                             "project/.vscode/mcp.json");
  ASSERT_THAT(config.servers, ElementsAre(named("b"), named("c"), named("io.github-a")));
  EXPECT_EQ(config.servers[0].launch.headers.get("A"), "t");
  EXPECT_THAT(config.servers[1].launch.problem,
              HasSubstr("mcp.json:4: servers.c.env.A: a daemon cannot ask"));
  EXPECT_THAT(config.servers[2].launch.args, ElementsAre(home / "project/src", home));
  EXPECT_EQ(config.servers[2].launch.cwd, home / "project");
}

TEST_F(Imports, NeverTakeTheHomeFolderForAWorkspace) {
  EXPECT_THAT(
      only_server(R"({"mcpServers": {"a": {"command": "a", "args": ["${workspaceFolder}"]}}})",
                  ".cursor/mcp.json")
          .launch.problem,
      HasSubstr("belongs to no workspace"));
}

TEST_F(Imports, KeepFiltersButNotApprovals) {
  const auto policy_of = [&](std::string_view keys) {
    return only_server(fmt::format(R"({{"mcpServers": {{"a": {{"command": "a", {}}}}}}})", keys))
        .policy;
  };
  EXPECT_EQ(policy_of(R"("toolFilter": {"mode": "include", "tools": ["x"]})"),
            Policy{.only = {"x"}});
  EXPECT_EQ(policy_of(R"("toolFilter": {"tools": ["x"]})"), Policy{.only = {"x"}});
  EXPECT_EQ(policy_of(R"("toolFilter": {"mode": "exclude", "tools": ["x"]})"),
            Policy{.deny = {"x"}});
  EXPECT_EQ(policy_of(R"("disabledTools": ["x"], "alwaysAllow": ["y"])"), Policy{.deny = {"x"}});
}

TEST_F(Imports, TakeTimeoutsInSecondsOrMilliseconds) {
  for (const auto* timeout : {"30", "30000"}) {
    EXPECT_EQ(
        only_server(
            fmt::format(R"({{"mcpServers": {{"a": {{"command": "a", "timeout": {}}}}}}})", timeout))
            .timeout,
        30s);
  }
}

TEST_F(Imports, GetPolicyFromATableOfTheSameName) {
  const auto file = write("mcp.json", R"({"mcpServers": {
    "a": {"command": "a", "toolFilter": {"mode": "exclude", "tools": ["x"]}},
    "b": {"command": "theirs"}, "c": {"command": "c", "disabled": true}, "d": {"command": "d"}}})");
  const Config config = load(R"(import = ["mcp.json"]
    servers.a = { deny = ["y"], allow = ["z"], lazy = true }
    servers.b.command = "ours"
    servers.d.enabled = false
    servers.gone.allow = ["z"])");
  ASSERT_THAT(config.servers, ElementsAre(named("a"), named("b"), named("gone")));
  EXPECT_EQ(config.servers[0].policy, (Policy{.deny = {"x", "y"}, .allow = {"z"}}));
  EXPECT_EQ(config.servers[0].launch.command, "a");
  EXPECT_EQ(config.servers[0].source, file);
  EXPECT_EQ(config.servers[0].origin, Origin::import);
  EXPECT_EQ(config.servers[1].origin, Origin::table);
  EXPECT_EQ(config.servers[1].launch.command, "ours");
  EXPECT_THAT(config.servers[2].launch.problem, HasSubstr("no import has it"));
}

TEST_F(Imports, ABadEntryBreaksOnlyItself) {
  for (const auto* entry :
       {"3", "[]", "{}", R"({"command": ["a"]})", R"({"command": "a", "args": "b"})",
        R"({"url": "ws://a"})", R"({"command": "a", "toolFilter": {"mode": "block"}})",
        R"({"command": "a", "envFile": ".env"})", R"({"command": "a", "env": {"A": "\u0000"}})",
        R"({"command": "a", "args": ["${"]})", R"({"command": "a", "deny": ["x"], "deny": []})"}) {
    write("mcp.json",
          fmt::format(R"({{"mcpServers": {{"bad": {}, "good": {{"command": "a"}}}}}})", entry));
    const Config config = load("import = ['mcp.json']");
    EXPECT_THAT(config.servers.at(0).launch.problem, HasSubstr("mcp.json:1: mcpServers.bad"))
        << entry;
    EXPECT_EQ(config.servers.at(1).launch.problem, "");
  }
}

TEST_F(Imports, WarnOfANearMissOnly) {
  EXPECT_THAT(
      load(R"({"mcpServers": {"a": {"command": "a", "arg": [], "description": ""}}})").warnings,
      ElementsAre(HasSubstr(R"(a.arg: unknown key; did you mean "args"?)")));
}

TEST_F(Imports, ABrokenFileKeepsItsServersAndAMissingOneHasNone) {
  flags.config = write("config.toml", "import = ['~/mcp.json']\nservers.own.command = 'a'");
  Loader same = loader();
  EXPECT_THAT(same.load().warnings, ElementsAre(HasSubstr("its servers are not imported")));
  EXPECT_EQ(same.current_version(), same.loaded_version());

  write("mcp.json", R"({"mcpServers": {"a": {"command": "a"}}})");
  EXPECT_NE(same.current_version(), same.loaded_version());
  EXPECT_THAT(same.load().servers, ElementsAre(named("a"), named("own")));

  const auto file = write("mcp.json", "{\n\"mcpServers\": {\n oops");
  const Config broken = same.load();
  EXPECT_THAT(broken.servers, ElementsAre(named("a"), named("own")));
  EXPECT_THAT(broken.warnings, ElementsAre(HasSubstr("mcp.json:3: not valid JSON")));

  std::filesystem::remove(file);
  EXPECT_THAT(same.load().servers, ElementsAre(named("own")));
}

TEST_F(Imports, AJsonConfigMustBeWholeAndHaveServers) {
  EXPECT_THAT(error_of("{}", "a.json"), HasSubstr(R"(has no "mcpServers")"));
  for (const auto* text : {"", "{", "{\"mcpServers\": {}}\n}", "{\"mcpServers\": {}} x\n\n"}) {
    EXPECT_THAT(error_of(text, "a.json"), HasSubstr("not valid JSON")) << text;
  }
}

TEST_F(Secrets, AreHiddenInEveryPart) {
  variables.insert({{"A", "hush-variable"}, {"B", "/hush+base64/key"}, {"C", "hush-in-path"}});
  load(R"(
    api_keys = ["hush-key"]
    [ollama]
    url = "https://me:hush%2Dpassword@gpu.example/?key=hush-query"
    headers = { Authorization = "Bearer hush-bearer" }
    [servers.a]
    command = "a"
    args = ["${UNSET}", "x${A}", "--api-key", "hush-flag", "--token=hush-joined", "postgres://me:hush-database@db/x",
            "--header", "Authorization: Bearer hush-header"]
    env = { TOKEN = "hush-env", KEY = "${B}", DB_PASSWORD = "hushword" }
    [servers.b]
    url = "https://b.example/${C}/mcp"
  )");
  for (const auto* secret :
       {"hush-key", "hush-password", "hush-query", "hush-bearer", "hush-variable", "hush-flag",
        "hush-joined", "hush-database", "hush-header", "hush-env", "/hush+base64/key",
        "hush-in-path", "hushword"}) {
    EXPECT_EQ(redact(secret), "[secret]") << secret;
  }
}

TEST_F(Secrets, LeavePathsAndAddressesReadable) {
  variables.insert(
      {{"USER", "alexandra"}, {"AT", "127.0.0.1:4321"}, {"URL", "http://gpu.lan:11434"}});
  load(R"(
    listen = "${AT}"
    ollama.url = "${URL}"
    [servers.a]
    command = "a"
    args = ["${HOME}/notes", "/srv/${USER}", "postgres://db/x?sslmode=require"]
    env = { DATA = "~/new/data.db", PATH = "/usr/bin:/bin", NODE_ENV = "production" }
    [servers.b]
    url = "https://b.example"
    headers = { Accept = "application/json" }
  )");
  const std::string message =
      home.string() +
      "/new/data.db /usr/bin:/bin alexandra required production 127.0.0.1:4321 "
      "http://gpu.lan:11434 application/json";
  EXPECT_EQ(redact(message), message);
}

}  // namespace
}  // namespace mcpd::config
