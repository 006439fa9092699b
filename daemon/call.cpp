#include <unistd.h>

#include "base/text.h"
#include "config/field.h"
#include "daemon/commands.h"
#include "daemon/terminal.h"
#include "daemon/trial.h"
#include "proxy/tools/arguments.h"
#include "proxy/tools/results.h"

namespace mcpd::commands {
namespace {

// Values are text until the tool's schema gives them their types.
json::object parse_arguments(const std::vector<std::string>& words) {
  if (words.size() == 1 && trim(words[0]).starts_with('{')) {
    const auto value = parse_json(words[0]);
    if (!value) throw Error("the arguments are not valid JSON: {}", value.error());
    return value->get_object();
  }
  json::object arguments;
  for (const std::string_view word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
      throw Error(R"(give the arguments as NAME=VALUE or as one JSON object: '{{"NAME": 1}}')");
    }
    arguments[word.substr(0, equals)] = valid_utf8(word.substr(equals + 1));
  }
  return arguments;
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names) {
  const std::string_view meant = config::nearest(word, names);
  return meant.empty() ? "`ollama-mcpd tools` lists what there is"
                       : fmt::format("did you mean \"{}\"?", meant);
}

const config::Server& find_server(const config::Config& config, std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto& server : config.servers) {
    if (server.name == name) return server;
    names.push_back(server.name);
  }
  throw Error("there is no server \"{}\"; {}", name, suggest(name, names));
}

// A tool that the model would be asked about runs, since the user typed the call. One that is
// withheld does not.
Result<json::object> prepare(const mcp::Pool& pool, const std::string& name,
                             json::object arguments) {
  const tools::Toolbox toolbox(pool.offerings());
  const mcp::Status server = pool.status().front();
  if (toolbox.offerings()->empty()) {
    return problem("{} is not available: {}; `ollama-mcpd doctor` says more", server.name,
                   server.reason);
  }
  if (const tools::Tool* tool = toolbox.find(server.name, name)) {
    return tools::conform(std::move(arguments), tool->original->input_schema);
  }
  std::vector<std::string_view> names;
  for (const auto& tool : toolbox.offerings()->front().catalog->tools) names.push_back(tool.name);
  if (std::ranges::contains(names, name)) {
    return problem("the config withholds {}/{} by `deny` or `only`", server.name, name);
  }
  return problem("{} has no tool \"{}\"; {}", server.name, name, suggest(name, names));
}

int report(const mcp::Reply& reply, Format format) {
  if (reply.outcome != mcp::Reply::Outcome::answered) throw Error("{}", reply.problem);
  const tools::ResultText result = tools::describe(reply, false);
  if (format == Format::json) {
    terminal::print_json(reply.result);
  } else {
    fmt::print("{}{}", isatty(STDOUT_FILENO) ? printable(result.text, "\n\t") : result.text,
               result.text.ends_with('\n') ? "" : "\n");
  }
  return result.failed ? failed : 0;
}

}  // namespace

Task<int> call(config::Loader loader, Call call, Format format) {
  const size_t slash = call.tool.find('/');
  if (slash == std::string::npos)
    throw Error("name the tool as SERVER/TOOL, as `ollama-mcpd tools` lists it");
  const std::string name = call.tool.substr(slash + 1);
  json::object given = parse_arguments(call.arguments);
  const config::Config config = load_quietly(loader);
  const std::vector servers = {find_server(config, call.tool.substr(0, slash))};

  mcp::Pool pool(co_await asio::this_coro::executor, loader.self(),
                 loader.environment().state_folder());
  co_await start_servers(pool, servers);
  const auto arguments = prepare(pool, name, std::move(given));
  mcp::Reply reply;
  if (arguments) reply = co_await pool.call_tool(servers[0].name, name, *arguments);
  co_await pool.stop();

  if (!arguments) throw Error("{}", arguments.error());
  co_return report(reply, format);
}

}  // namespace mcpd::commands
