#pragma once

#include <boost/asio/ip/address.hpp>

#include "config/config.h"
#include "proxy/http/route.h"

// Who may ask. Plain code, but for `Site::find`.
namespace mcpd::proxy {

// Where the daemon runs.
struct Site {
  bool on_loopback = true;
  std::string hostname;  // in lower case
  std::vector<asio::ip::address> addresses;

  static Site find(const asio::ip::address& listening_on);
};

struct Pass {
  std::string key_name;    // as in loop::Caller
  std::string credential;  // likewise
};

// Judges the peer's address, Host, Origin and key, in that order. Throws Rejection.
// The CORS headers that the response needs, a refusal too, are added to `response_headers`.
Pass admit(const config::Config& config, const Site& site, const asio::ip::address& peer,
           const http::RequestHead& request, const Route& route, http::Headers& response_headers);

// A browser's question whether it may send a request. Once admitted, its answer is a 204.
bool is_preflight(const http::RequestHead& request);

}  // namespace mcpd::proxy
