#include "proxy/http/access.h"

#include <ifaddrs.h>

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "base/crypto.h"
#include "base/text.h"
#include "proxy/http/rejection.h"

namespace mcpd::proxy {
namespace {

namespace ip = asio::ip;

ip::address_v6 as_v6(const ip::address& address) {
  return address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6();
}

bool is_in(const ip::address& address, const ip::network_v6& network) {
  const ip::address_v6 unscoped(as_v6(address).to_bytes());
  return ip::network_v6(unscoped, network.prefix_length()).network() == network.network();
}

bool is_loopback(const ip::address& address) {
  static const auto mapped = ip::make_network_v6("::ffff:127.0.0.0/104");
  return address.is_loopback() || is_in(address, mapped);
}

bool is_private(const ip::address& address) {
  static const ip::network_v6 networks[] = {
      ip::make_network_v6("::ffff:10.0.0.0/104"), ip::make_network_v6("::ffff:172.16.0.0/108"),
      ip::make_network_v6("::ffff:192.168.0.0/112"), ip::make_network_v6("fc00::/7")};
  return std::ranges::any_of(networks, [&](const auto& each) { return is_in(address, each); });
}

bool allows_peer(const config::Config& config, const ip::address& peer) {
  if (is_loopback(peer)) return true;
  // With neither list, as after a reload that emptied them, only this machine is served.
  if (config.allow_from.empty()) return !config.api_keys.empty();
  return std::ranges::any_of(config.allow_from, [&](const config::Network& network) {
    return is_in(peer,
                 {ip::address_v6(network.address), static_cast<uint16_t>(network.prefix_bits)});
  });
}

bool lists_origin(const config::Config& config, const std::string& origin) {
  return std::ranges::any_of(config.origins, [&](const std::string& pattern) {
    // An IPv6 address has brackets, which a glob would take for a set of characters.
    return glob_matches(replace_all(to_lower(pattern), "[", "\\["), origin);
  });
}

bool allows_origin(const config::Config& config, const std::string& origin) {
  static const config::Globs like_ollama = [] {
    config::Globs globs = {"app://*", "file://*", "tauri://*", "vscode-webview://*",
                           "vscode-file://*"};
    for (const char* host : {"localhost", "127.0.0.1", "0.0.0.0"}) {
      for (const char* scheme : {"http", "https"}) {
        globs.push_back(fmt::format("{}://{}", scheme, host));
        globs.push_back(globs.back() + ":*");
      }
    }
    return globs;
  }();
  return any_glob_matches(like_ollama, origin) || lists_origin(config, origin);
}

std::string_view without_port(std::string_view host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

// Ollama checks only on loopback. Off it we also take any address, and names such as a container's.
bool is_local_host(const Site& site, std::string_view name) {
  boost::system::error_code not_an_address;
  const ip::address address = ip::make_address(name, not_an_address);
  if (not_an_address) {
    return name == "localhost" || name == site.hostname || name.ends_with(".localhost") ||
           name.ends_with(".local") || name.ends_with(".internal") ||
           (!site.on_loopback && !name.contains('.'));
  }
  return !site.on_loopback || is_loopback(address) || address.is_unspecified() ||
         is_private(address) || std::ranges::contains(site.addresses, address);
}

// A web page can point a name of its own at us (DNS rebinding), and is then same-origin and comes
// from an allowed address. So without keys, Host must be a name that no stranger controls.
bool allows_host(const config::Config& config, const Site& site, const std::string& host) {
  return !config.api_keys.empty() || host.empty() || is_local_host(site, without_port(host)) ||
         lists_origin(config, "http://" + host) || lists_origin(config, "https://" + host);
}

void check_origin(const config::Config& config, const http::RequestHead& request,
                  const Route& route, const std::string& host, http::Headers& response_headers) {
  const std::string_view as_sent = request.headers.get("Origin");
  const std::string origin = to_lower(as_sent);
  if (origin.empty() || origin == "http://" + host || origin == "https://" + host) return;
  if (route.is_ours()) throw Rejection(403, "/mcpd/ is not open to pages of other origins");
  if (!allows_origin(config, origin)) {
    throw Rejection(403, fmt::format("the origin {} is not allowed; to allow it, add it to "
                                     "`origins` in ollama-mcpd's config",
                                     printable(origin)));
  }
  response_headers.add("Access-Control-Allow-Origin", as_sent);
  response_headers.add("Vary", "Origin");
  if (!is_preflight(request)) return;
  response_headers.add("Access-Control-Allow-Methods", "GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS");
  // Every SDK has headers of its own, and this origin is trusted with far more than headers.
  response_headers.add("Access-Control-Allow-Headers",
                       request.headers.get("Access-Control-Request-Headers"));
  response_headers.add("Access-Control-Max-Age", "43200");
}

bool needs_key(const http::RequestHead& request, const Route& route) {
  return !is_preflight(request) && route.path != "/mcpd" && route.path != "/mcpd/" &&
         route.path != "/mcpd/health" && !route.path.starts_with("/mcpd/assets/");
}

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  if (!equal_ignoring_case(authorization.substr(0, scheme.size()), scheme)) return authorization;
  return trim(authorization.substr(scheme.size()));
}

Pass check_key(const config::Config& config, const http::Headers& headers) {
  const std::string_view bearer = bearer_token(headers.get("Authorization"));
  const std::string_view api_key = headers.get("X-Api-Key");
  if (config.api_keys.empty())
    return {.credential = std::string(bearer.empty() ? api_key : bearer)};
  for (size_t i = 0; i < config.api_keys.size(); ++i) {
    const std::string& key = config.api_keys[i];
    if (!key.empty() && (same_secret(key, bearer) || same_secret(key, api_key))) {
      return {.key_name = fmt::format("key {}", i + 1), .credential = key};
    }
  }
  throw Rejection(401,
                  "ollama-mcpd needs one of its `api_keys`, as \"Authorization: Bearer KEY\" "
                  "or \"x-api-key: KEY\"");
}

}  // namespace

Site Site::find(const ip::address& listening_on) {
  Site site{.on_loopback = is_loopback(listening_on), .hostname = to_lower(ip::host_name())};
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return site;
  for (const ifaddrs* each = interfaces; each; each = each->ifa_next) {
    const int family = each->ifa_addr ? each->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6) continue;
    ip::tcp::endpoint endpoint;
    std::memcpy(endpoint.data(), each->ifa_addr,
                family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    site.addresses.push_back(endpoint.address());
  }
  freeifaddrs(interfaces);
  return site;
}

bool is_preflight(const http::RequestHead& request) {
  return request.method == "OPTIONS" && request.headers.contains("Origin");
}

Pass admit(const config::Config& config, const Site& site, const ip::address& peer,
           const http::RequestHead& request, const Route& route, http::Headers& response_headers) {
  if (!allows_peer(config, peer)) {
    throw Rejection(403, fmt::format("{} is not in ollama-mcpd's `allow_from`", peer.to_string()));
  }
  const std::string host = to_lower(request.headers.get("Host"));
  if (!allows_host(config, site, host)) {
    throw Rejection(403,
                    fmt::format("the host name {0} is not allowed; to allow it, set `api_keys` "
                                "or add \"http://{0}\" to `origins` in ollama-mcpd's config",
                                printable(host)));
  }
  check_origin(config, request, route, host, response_headers);
  return needs_key(request, route) ? check_key(config, request.headers) : Pass();
}

}  // namespace mcpd::proxy
