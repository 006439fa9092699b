#pragma once

#include <string>
#include <string_view>

namespace mcpd {

// The 32 raw bytes.
std::string sha256(std::string_view bytes);
std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);

// Takes a time that does not depend on how much of `guess` is right.
bool same_secret(std::string_view secret, std::string_view guess);

// Unguessable lower-case letters and digits, five bits each, without look-alikes.
std::string random_id(size_t length);

}  // namespace mcpd
