// A reply gives the same text and calls however it is split, and loses nothing unless it has a
// call.

#include "proxy/tools/text_calls.h"

#include "base/text.h"
#include "tests/fuzz/fuzz.h"

namespace mcpd::fuzz {
namespace {

constexpr std::string_view tool_names[] = {"add", "get_weather", "list_tags", "read_file"};

struct Scanned {
  std::string text;
  std::vector<std::pair<std::string, json::object>> calls;
  bool stopped = false;

  bool operator==(const Scanned&) const = default;
};

Scanned scan(const std::vector<std::string_view>& pieces) {
  tools::CallScanner scanner(
      [](std::string_view name) { return std::ranges::contains(tool_names, name); },
      [](std::string_view prefix) {
        return std::ranges::any_of(tool_names, [&](auto name) { return name.starts_with(prefix); });
      });
  Scanned scanned;
  const auto take = [&](const tools::CallScanner::Output& output) {
    scanned.text += output.text;
    for (const auto& [name, arguments] : output.calls) scanned.calls.emplace_back(name, arguments);
  };
  for (const auto piece : pieces) take(scanner.feed(std::string(piece)));
  take(scanner.finish());
  require(!scanner.holding());
  scanned.stopped = scanner.should_stop();
  return scanned;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = as_text(data, size);
  const Scanned whole = scan({text});
  require(scan(random_pieces(text)) == whole);
  if (whole.calls.empty()) require(whole.text == text && !whole.stopped);
  if (valid_utf8(text) == text) require(valid_utf8(whole.text) == whole.text);
  for (const auto& [name, arguments] : whole.calls) {
    require(!name.empty() && parse_json(to_json(arguments)).has_value());
  }
  return 0;
}

}  // namespace
}  // namespace mcpd::fuzz
