#pragma once

#include <deque>
#include <string>

#include "base/json.h"
#include "mcp/reply.h"
#include "proxy/tools/names.h"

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
  // returned may be cut again, and its notice still leads to the rest of the original. `tool` is
  // what the notice tells the model to call.
  std::string cut(std::string text, int64_t tokens, std::string_view owner,
                  std::string_view tool = read_more_name);

  // The result of a call of read_more, within `tokens`.
  std::string read_more(const json::object& arguments, int64_t tokens, std::string_view owner,
                        std::string_view tool = read_more_name);

 private:
  struct Entry {
    std::string id;
    std::string owner;
    std::string text;
  };

  static std::string page(const Entry& entry, size_t offset, int64_t tokens, std::string_view tool);
  const Entry* find(std::string_view id, std::string_view owner) const;
  // The entry that `text` is a page of, and where in it the page starts.
  std::pair<const Entry*, size_t> source_of(std::string_view text, std::string_view owner) const;
  const Entry& store(std::string text, std::string_view owner);

  std::deque<Entry> entries_;  // oldest first
};

}  // namespace mcpd::tools
