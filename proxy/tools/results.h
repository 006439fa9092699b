#pragma once

#include <string>

#include "base/json.h"
#include "mcp/reply.h"

namespace mcpd::tools {

// A call's result as the content and images of a tool message.
struct ResultText {
  std::string text;    // never empty
  json::array images;  // bare Base64
  bool failed = false;
};

// Covers every outcome and every kind of content block. Without `vision`, an image is a
// placeholder.
ResultText describe(const mcp::Reply& reply, bool vision);

// Keeps the whole text of results that were cut, so that the model can read on. Bounded: the
// oldest go first. A text can only be read by the `owner` that stored it.
class Shelf {
 public:
  // Returns `text` if it is within `tokens`. Otherwise returns its start and a notice that says how
  // to go on, within `tokens` unless the notice alone is longer. Text that `cut` or `read_more`
  // returned may be cut again, and its notice still leads to the rest of the original.
  std::string cut(std::string text, int64_t tokens, std::string_view owner);

  // The result of a call of read_more, within `tokens`.
  std::string read_more(const json::object& arguments, int64_t tokens, std::string_view owner);

 private:
};

}  // namespace mcpd::tools
