#pragma once

#include <span>
#include <string>

#include "base/url.h"

// Which parts of a config go to `keep_secret`. A server may echo a part alone, such as the token
// of "Bearer TOKEN", while hiding a plain path or address would garble every message about it.
namespace mcpd::config {

void keep_variable_secret(std::string_view name, std::string_view value);
void keep_header_secret(std::string_view name, std::string_view value);
void keep_url_secret(const Url& url);
void keep_arguments_secret(std::span<const std::string> arguments);

}  // namespace mcpd::config
