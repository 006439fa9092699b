// Any schema is lowered to one that Ollama takes, and arguments that were accepted stay so.
// Input: {"schema", "arguments"}.

#include "base/text.h"
#include "proxy/tools/arguments.h"
#include "proxy/tools/lowering.h"
#include "tests/fuzz/fuzz.h"

namespace mcpd::fuzz {
namespace {

void check_lowered(JsonView schema) {
  static constexpr std::string_view kept[] = {"type",       "description", "enum", "items",
                                              "properties", "required",    "anyOf"};
  for (const auto& keyword : schema.object()) {
    require(std::ranges::contains(kept, std::string_view(keyword.key())));
  }
  require(!schema["type"].text().empty() || !schema["type"].array().empty());
  for (const JsonView name : schema["required"].array()) {
    require(schema["properties"].object().contains(name.text()));
  }
  for (const auto& property : schema["properties"].object()) check_lowered(property.value());
  for (const JsonView option : schema["anyOf"].array()) check_lowered(option);
  if (schema["items"]) check_lowered(schema["items"]);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto input = parse_json(valid_utf8(as_text(data, size)));
  if (!input) return -1;
  const json::value& schema = JsonView(*input)["schema"].value();

  const json::object lowered = tools::lower(schema);
  check_lowered(lowered);
  const std::string declaration = tools::declare("tool", "", lowered);
  require(parse_deep(declaration).is_object() && valid_utf8(declaration) == declaration);

  const auto conformed = tools::conform(JsonView(*input)["arguments"].object(), schema);
  if (conformed) {
    require(tools::conform(*conformed, schema) == conformed);
  } else {
    require(!conformed.error().empty() && valid_utf8(conformed.error()) == conformed.error());
  }
  return 0;
}

}  // namespace
}  // namespace mcpd::fuzz
