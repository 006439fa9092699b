#pragma once

#include <span>
#include <vector>

#include "base/sqlite.h"
#include "proxy/tools/toolbox.h"

namespace mcpd::tools {

// Identifiers taken apart ("getHTTPStatus" into "get HTTP Status"), and scripts that are written
// without spaces into pairs of characters.
std::vector<std::string> words_of(std::string_view text);

// BM25 over the tools' names, descriptions and parameters.
class KeywordIndex {
 public:
  explicit KeywordIndex(std::span<const Tool> tools);

  // One for each tool; 0 if it shares no word with the query.
  std::vector<double> scores(std::string_view query);

 private:
  sqlite::Database database_{":memory:"};
  size_t size_;
};

}  // namespace mcpd::tools
