#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace mcpd {

// An absolute http or https address.
struct Url {
  bool tls = false;
  std::string host;  // an IPv6 address has no brackets
  std::string port;
  std::string target = "/";  // path and query, percent-encoded
  std::string credentials;   // "user:password", if the address has them

  // "host[:port]", as in a Host header.
  std::string authority() const;
  // "scheme://host[:port]": safe to show, since a path or query may hold a secret.
  std::string origin() const;

  bool operator==(const Url&) const = default;
};

// The error does not quote the text.
Result<Url> parse_url(std::string_view text);
Result<Url> resolve_url(const Url& base, std::string_view reference);
Result<std::string> percent_decode(std::string_view text);

}  // namespace mcpd
