#include <rapidcheck.h>

#include "base/text.h"
#include "config/address.h"
#include "tests/config/fixture.h"

namespace mcpd::config {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using Settings = ConfigTest;

TEST_F(Settings, WithoutAFileAreLoopbackAndTheClock) {
  const Config config = loader().load();
  EXPECT_EQ(to_string(config.listen), "127.0.0.1:11435");
  EXPECT_EQ(config.ollama.url.origin(), "http://127.0.0.1:11434");
  ASSERT_EQ(config.servers.size(), 1U);
  EXPECT_TRUE(config.servers[0].built_in);
  EXPECT_EQ(config.servers[0].launch, (Launch{.command = "/bin/self", .args = {"clock"}}));
  EXPECT_THAT(config.files, ElementsAre(home / ".config/ollama-mcpd/config.toml"));
}

TEST_F(Settings, AreAllRead) {
  variables["KEY"] = "first-key";
  const Config config = load(R"(
    listen = "[::]:8080"
    api_keys = ["${KEY}"]
    allow_from = ["172.17.0.0/16", "::1"]
    origins = ["https://chat.example/"]
    log_level = "WARNING"
    [ollama]
    url = "https://gpu.example/ollama"
    headers = { X-Team = 7 }
    model = "qwen3:4b"
    num_ctx = 16_384
    embedding_model = "all-minilm"
    [state]
    memory_days = 30
    memory_megabytes = 10
    audit = false
    audit_arguments = true
    [chat]
    max_rounds = 3
    system_prompt = "Costs ${5}, ~ or so."
    tool_mode = "prompt"
    system_prompt_prefix = ""
    tool_response_instruction = "Call."
    activity = "content"
    memory = "ram"
    background_patterns = []
  )");
  EXPECT_EQ(config.listen, (Listen{"::", 8080}));
  EXPECT_THAT(config.api_keys, ElementsAre("first-key"));
  EXPECT_EQ(config.allow_from.at(0).prefix_bits, 112);
  EXPECT_THAT(config.allow_from[0].address,
              ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 172, 17, 0, 0));
  EXPECT_EQ(config.allow_from.at(1).prefix_bits, 128);
  EXPECT_THAT(config.origins, ElementsAre("https://chat.example"));
  EXPECT_EQ(config.log_level, log::Level::warn);
  EXPECT_EQ(config.ollama, (Ollama{*parse_url("https://gpu.example/ollama"),
                                   {{"X-Team", "7"}},
                                   "qwen3:4b",
                                   16384,
                                   "all-minilm"}));
  EXPECT_THAT(config.state, ::testing::FieldsAre(30, 10, false, true));
  EXPECT_THAT(config.chat, ::testing::FieldsAre(3, "Costs ${5}, ~ or so.", ToolMode::prompt, "",
                                                "Call.", Activity::content, Memory::ram, Globs{}));
}

TEST_F(Settings, OfTheMostSpecificModelTableLieOverChat) {
  const Config config = load(R"(
    [models."*"]
    max_rounds = 1
    [models."gemma3:*"]
    tool_mode = "prompt"
    [chat]
    max_rounds = 5
  )");
  EXPECT_EQ(config.chat_for("Gemma3").tool_mode, ToolMode::prompt);
  EXPECT_EQ(config.chat_for("gemma3:1b").max_rounds, 5);
  EXPECT_EQ(config.chat_for("qwen3").max_rounds, 1);
}

TEST_F(Settings, ComeFromFlagsThenTheEnvironmentThenTheFile) {
  const std::string text =
      "log_level = 'error'\nlisten = 'localhost:1'\nollama.url = 'http://file'";
  variables.insert({{"OLLAMA_HOST", "http://ours"}, {"OLLAMA_URL", ""}});
  EXPECT_EQ(load(text).ollama.url.host, "file");
  variables["OLLAMA_URL"] = "http://environment";
  variables["LOG_LEVEL"] = "warn";
  EXPECT_EQ(load(text).ollama.url.host, "environment");
  EXPECT_EQ(load(text).log_level, log::Level::warn);
  flags = {.listen = "127.0.0.2:2", .ollama_url = "http://flag", .log_level = "debug"};
  const Config config = load(text);
  EXPECT_EQ(config.ollama.url.host, "flag");
  EXPECT_EQ(config.log_level, log::Level::debug);
  EXPECT_EQ(config.listen.port, 2);
  flags.ollama_url = "flag:11434";
  EXPECT_THAT(error_of(text), StartsWith("--ollama-url: not an address like"));
}

TEST_F(Settings, ErrorsNameTheFileLineAndKey) {
  const std::pair<const char*, const char*> cases[] = {
      {"\nlisen = 1", R"(2: lisen: unknown key; did you mean "listen"?)"},
      {"[chat]\n\nmaxRounds = 1", R"(3: chat.maxRounds: unknown key; did you mean "max_rounds"?)"},
      {"[servers.a]\ncommand = 'a'\ndney = []",
       R"(3: servers.a.dney: unknown key; did you mean "deny"?)"},
      {"[mcpServers.a]", R"(1: mcpServers: unknown key; did you mean "servers"?)"},
      {"[ollama]\napi_keys = []", "2: ollama.api_keys: unknown key; the keys here are url, "},
      {"chat.max_rounds = '3'", "1: chat.max_rounds: must be a number"},
      {"chat.max_rounds = 0", "1: chat.max_rounds: must be a whole number from 1"},
      {"chat.max_rounds = nan", "1: chat.max_rounds: must be a whole number from 1"},
      {"chat.memory = 'tape'", R"(1: chat.memory: must be one of "disk", "ram", "off")"},
      {"api_keys = 'abc'", "1: api_keys: must be a list"},
      {"api_keys = [\n'a',\n'']", "3: api_keys[1]: a key must not be empty"},
      {"api_keys = ['${UNSET}']", "1: api_keys[0]: the environment variable UNSET is not set"},
      {"ollama.headers.A = '${UNSET}'", "1: ollama.headers.A: the environment variable UNSET"},
      {"allow_from = ['10.0.0.0/33']", "1: allow_from[0]: must be an IP address or a range"},
      {"origins = ['chat.example']", "1: origins[0]: must be a scheme and a host"},
      {"listen = '0.0.0.0:1'", "1: listen: on 0.0.0.0:1 other machines could run your tools"},
      {"[servers.a]", "1: servers.a: needs a command or a url"},
      {"[servers.café]", "1: Error while parsing table header"},
      {"\n[=]", "2: Error while parsing"},
      {"listen\u00A0= 'a'", "1: this line has a no-break space"},
      {"[[servers]]", "1: servers: must be a table"},
      {"[servers.a]\ncommand = 'a'\nurl = 'http://a'", "3: servers.a.url: a server has either"},
      {"[servers.a]\nurl = 'http://a'\nargs = []", "3: servers.a.args: goes with command"},
      {"[servers.a]\ncommand = 'a'\ntimeout = -1",
       "3: servers.a.timeout: must be a number of seconds"},
      {"[servers.a]\ncommand = 'a'\nargs = ['${A']", "3: servers.a.args[0]: a ${ lacks its }"},
      {"[chat]\nmemory = ram", "2: memory: "},
      {"model = 'a'", "1: model: goes under [ollama]"},
      {"max_rounds = 3", "1: max_rounds: goes under [chat]"},
      {"audit = false", "1: audit: goes under [state]"},
      {"[servers.clock]\n{\n  \"mcpServers\": {}\n}", "2: this looks like JSON"},
      {"[servers.clock]\n  \"mcpServers\": {}", "2: this looks like JSON"},
      {"# mine\nservers:\n  a:\n", "2: this looks like YAML"},
      {"---\nlisten: a", "1: this looks like YAML"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(error_of(text), StartsWith(std::string("config.toml:") + expected));
  }
  EXPECT_THAT(error_of("```toml\n[chat]\n```"), HasSubstr("are Markdown"));
  EXPECT_THAT(error_of("```json\n{}\n```", "mcp.json"), HasSubstr("are Markdown"));
  EXPECT_THAT(error_of("a: 1", "config.yaml"), HasSubstr("YAML is not read. Write TOML"));
  EXPECT_THAT(error_of(std::string("\xFF\xFE#\0", 4)), HasSubstr("save it as UTF-8"));
}

TEST_F(Settings, ErrorsQuoteNoValue) {
  for (const auto* text :
       {"api_keys = [4711471147114711471147114711]", "api_keys = [true4711]", "api_keys = '4711'",
        "api_keys = [\"4711\n\"]", "api_keys = [4711e4711]", "api_keys = [0x4711z]",
        "listen = '4711'", "api_keys = [\n  'a4711=' x]", "api_keys = [\n  a4711==,\n]",
        "ollama.url = 'ftp://a:4711@b'", "ollama.headers = {'Authorization: 4711' = ''}",
        "ollama.headers.A = \"4711\\n1\"", "[servers.a]\ncommand = 'a'\nenv = {'A=4711' = ''}",
        "[servers.a]\ncommand = '${4711 }'", "{\"mcpServers\": 4711a}"}) {
    EXPECT_THAT(error_of(text), AllOf(StartsWith("config.toml:"), Not(HasSubstr("4711")))) << text;
  }
}

TEST_F(Settings, OffLoopbackNeedKeysOrNetworks) {
  for (const auto* address : {"0.0.0.0:1", "[::]:1", "192.168.1.2:1", "[::ffff:10.0.0.1]:1"}) {
    flags.listen = address;
    EXPECT_THAT(error_of("api_keys = []"), StartsWith("--listen: on "));
    EXPECT_EQ(error_of("api_keys = ['k']"), "no error");
    EXPECT_EQ(error_of("allow_from = ['10.0.0.0/8']"), "no error");
  }
  for (const auto* address : {"127.0.0.1:1", "127.8.0.1:1", "[::1]:1", "localhost:0"}) {
    flags.listen = address;
    EXPECT_EQ(error_of(""), "no error");
  }
}

TEST(Addresses, ThatAreNotWholeAreRefused) {
  for (const auto* text : {"", "11435", ":1", "1.2.3.4", "1.2.3.4:", "1.2.3.4:65536", "::1:1",
                           "[1.2.3.4]:1", "127.1:1", "127.example:1", "a:1"}) {
    EXPECT_FALSE(parse_listen(text)) << text;
  }
  for (const auto* text : {"", "10", "10.0.0/8", "10.0.0.0/", "10.0.0.0/-1", "::/129", "*"}) {
    EXPECT_FALSE(parse_network(text)) << text;
  }
}

TEST_F(Settings, AMissingFileIsAnErrorIfItWasNamedOrWasThereBefore) {
  const auto file = write(".config/ollama-mcpd/config.toml", "");
  Loader same = loader();
  same.load();
  std::filesystem::remove(file);
  EXPECT_THROW(same.load(), Error);
  flags.config = file;
  EXPECT_THROW(loader().load(), Error);
}

TEST_F(Settings, AYamlFileInTheConfigFolderIsPointedOut) {
  write(".config/ollama-mcpd/config.yaml", "servers:");
  EXPECT_THAT(loader().load().warnings, ElementsAre(HasSubstr("config.yaml is not read")));
}

TEST_F(Settings, DamagedFilesLoadOrGiveAnError) {
  const std::vector<std::string> samples = {
      "listen = 'localhost:1'\n[servers.\"é\"]\ncommand = \"${A:-é}\"\nenv = { \"é\" = 1.50, B = "
      "1979-05-27 }\n",
      R"({"mcpServers": {"a": {"command": "x", /* é */ "args": ["${env:HOME}", 1.5],},}})"};
  EXPECT_TRUE(rc::check([&] {
    std::string text = *rc::gen::elementOf(samples);
    for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
      const auto at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
      text.replace(at, *rc::gen::inRange(0, 3), 1,
                   *rc::gen::elementOf(std::string("\n\r\"'{}[]$=:,.#\\ 0")));
    }
    const std::string error = error_of(text);
    RC_ASSERT(error == "no error" || error.starts_with("config.toml:"));
  }));
}

TEST_F(Settings, EveryExampleInTheManualLoads) {
  std::vector<std::filesystem::path> pages(std::filesystem::directory_iterator("docs"), {});
  pages.emplace_back("README.md");
  int examples = 0;
  for (const auto& page : pages) {
    if (page.extension() != ".md" || !std::filesystem::exists(page)) continue;
    const std::string text = read_file(page, 1 << 20);
    for (const auto piece : std::views::split(text, std::string_view("```"))) {
      const std::string_view block(piece);
      const bool is_json = block.starts_with("json") &&
                           (block.contains("\"mcpServers\"") || block.contains("\"command\""));
      if (!block.starts_with("toml\n") && !is_json) continue;
      for (const auto reference :
           std::views::split(block, std::string_view("${")) | std::views::drop(1)) {
        const std::string_view name(reference);
        variables.emplace(replace_all(name.substr(0, name.find('}')), "env:", ""), "http://value");
      }
      SCOPED_TRACE(page.string() + "\n" + std::string(block));
      write(".cursor/mcp.json", R"({"mcpServers": {"github": {"command": "a"}}})");
      for (const auto& server : load(block.substr(block.find('\n'))).servers) {
        EXPECT_EQ(server.launch.problem, "");
      }
      ++examples;
    }
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace mcpd::config
