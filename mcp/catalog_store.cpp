#include "mcp/catalog_store.h"

#include "base/crypto.h"
#include "base/files.h"
#include "base/log.h"
#include "mcp/listing.h"

namespace mcpd::mcp {
namespace {

namespace fs = std::filesystem;

// A hash, since a definition holds secrets.
std::string fingerprint(const config::Launch& launch) {
  const Url url = launch.url.value_or(Url());
  const json::array parts{launch.command,      json::value_from(launch.args),
                          launch.cwd.string(), json::value_from(launch.env),
                          url.origin(),        url.target,
                          url.credentials,     fmt::format("{}", launch.headers)};
  return to_hex(sha256(to_json(parts)));
}

// The server's own tools, in the form in which it lists them.
json::array write_tools(const Catalog& catalog) {
  json::array tools;
  for (const Tool& tool : catalog.tools) {
    if (resource_tool(catalog, tool.name) != ResourceTool::none) continue;
    tools.push_back(json::object{
        {"name", tool.name},
        {"description", tool.description},
        {"inputSchema", tool.input_schema},
        {"annotations", {{"readOnlyHint", tool.read_only}, {"openWorldHint", tool.open_world}}}});
  }
  return tools;
}

std::optional<Catalog> read_catalog(const fs::path& file, std::string_view definition) {
  json::value parsed;
  try {
    parsed = parse_json(read_file(file, max_message_bytes)).value_or(nullptr);
  } catch (const Error& error) {
    log::debug("no catalog is remembered: {}", error.what());
  }
  const JsonView stored(parsed);
  if (stored["definition"].text() != definition) return std::nullopt;
  Catalog catalog{.tools = read_tools(stored["tools"].array(), false),
                  .instructions = stored["instructions"].string(),
                  .has_prompts = stored["prompts"].boolean()};
  if (stored["resources"].boolean()) add_resource_tools(catalog);
  return catalog;
}

void write_catalog(const fs::path& file, std::string_view text) {
  try {
    replace_file(file, text);
  } catch (const Error& error) {
    log::warn("a lazy server's tools cannot be remembered: {}", error.what());
  }
}

}  // namespace

Task<std::optional<Catalog>> CatalogStore::load(const config::Server& server) {
  return worker().run([file = file_of(server), definition = fingerprint(server.launch)] {
    return read_catalog(file, definition);
  });
}

void CatalogStore::save(const config::Server& server, const Catalog& catalog) {
  const json::object stored{{"definition", fingerprint(server.launch)},
                            {"instructions", catalog.instructions},
                            {"prompts", catalog.has_prompts},
                            {"resources", catalog.has_resources},
                            {"tools", write_tools(catalog)}};
  worker().post([file = file_of(server), text = to_json(stored)] { write_catalog(file, text); });
}

// A name may hold any character.
fs::path CatalogStore::file_of(const config::Server& server) const {
  return folder_ / (to_hex(sha256(server.name)).substr(0, 32) + ".json");
}

// Without lazy servers there is no thread.
Worker& CatalogStore::worker() { return worker_ ? *worker_ : worker_.emplace(); }

}  // namespace mcpd::mcp
