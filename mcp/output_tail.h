#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mcpd::mcp {

// The end of what a server has printed. Appending is a copy and no more, so a flood is cheap.
class OutputTail {
 public:
  void append(std::string_view bytes);
  // The last twenty, short, printable and without secrets.
  std::vector<std::string> lines() const;

 private:
  std::string bytes_;
  bool cut_ = false;
};

}  // namespace mcpd::mcp
