#pragma once

#include <cstdint>
#include <string_view>

namespace mcpd::tools {

// A cautious guess for common tokenizers, in one pass. Every size in this folder is in these
// units; the loop corrects them for each model.
int64_t estimate_tokens(std::string_view text);

// The longest prefix within `tokens` that ends on a character boundary.
std::string_view prefix_within(std::string_view text, int64_t tokens);

}  // namespace mcpd::tools
