#include "config/document.h"

#include "base/files.h"
#include "base/text.h"

namespace mcpd::config {
namespace {

// Some programs keep their whole history beside their servers.
constexpr size_t max_file_bytes = size_t{16} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

Document read_document(const std::filesystem::path& file) {
  const std::string extension = to_lower(file.extension().string());
  if (extension == ".yaml" || extension == ".yml") {
    throw Error(
        "{}: YAML is not read. Write TOML, such as [servers.NAME] and under it command = \"npx\", "
        "or mcpServers JSON; `ollama-mcpd init` writes an example",
        file.string());
  }
  const std::string bytes = read_file(file, max_file_bytes);
  std::string_view text = bytes;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.contains('\0') || valid_utf8(text) != text) {
    throw Error("{}: not UTF-8 text; save it as UTF-8", file.string());
  }

  if (trim(text).starts_with("```")) {
    throw Error("{}: the ``` lines are Markdown, not config; remove them", file.string());
  }

  // No TOML starts with a brace or a slash.
  const bool is_json = extension == ".json" || trim(text).find_first_of("{/") == 0;
  auto root = is_json ? parse_json_document(text) : parse_toml_document(text);
  if (!root) throw Error("{}:{}", file.string(), root.error());
  return {.file = file, .is_json = is_json, .root = std::move(*root)};
}

}  // namespace mcpd::config
