#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"

namespace mcpd::config {

// A TOML or JSON value that remembers its line.
struct Node {
  enum class Kind { null, text, number, boolean, list, table };

  Kind kind = Kind::table;
  std::string key;  // empty in a list
  size_t line = 1;
  std::string text;            // a number keeps its spelling: 3.10 may be a version
  std::vector<Node> children;  // in the order of the file
};

struct Document {
  std::filesystem::path file;
  bool is_json = false;
  Node root;
};

// Throws Error, which names the file and line and quotes no value.
Document read_document(const std::filesystem::path& file);

// Their errors start with "LINE: ".
Result<Node> parse_toml_document(std::string_view text);
Result<Node> parse_json_document(std::string_view text);

}  // namespace mcpd::config
