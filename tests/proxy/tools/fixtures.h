#pragma once

#include <memory>
#include <string>

#include "proxy/tools/toolbox.h"

namespace mcpd::tools::testing {

inline json::value parsed(std::string_view text) { return parse_json(text).value(); }

inline mcp::Offering server(std::string name, std::vector<mcp::Tool> tools,
                            config::Policy policy = {}, std::string instructions = "") {
  return {{.name = std::move(name), .policy = std::move(policy)},
          std::make_shared<mcp::Catalog>(std::move(tools), std::move(instructions))};
}

inline std::shared_ptr<const Toolbox> toolbox_of(mcp::Offerings offerings) {
  return std::make_shared<Toolbox>(std::make_shared<mcp::Offerings>(std::move(offerings)));
}

inline std::vector<std::string> names_in(const Toolbox& toolbox) {
  std::vector<std::string> names;
  for (const Tool& tool : toolbox.tools()) names.push_back(tool.name);
  return names;
}

}  // namespace mcpd::tools::testing
