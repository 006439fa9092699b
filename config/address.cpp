#include "config/address.h"

#include <arpa/inet.h>
#include <charconv>

namespace mcpd::config {
namespace {

using Address = decltype(Network::address);

constexpr int mapped_prefix_bits = 96;

std::optional<Address> parse_address(std::string_view text) {
  const std::string six = fmt::format("{}{}", text.contains(':') ? "" : "::ffff:", text);
  Address address{};
  const bool valid = text.find_first_of(".:") != std::string_view::npos &&
                     inet_pton(AF_INET6, six.c_str(), address.data()) == 1;
  return valid ? std::optional(address) : std::nullopt;
}

std::optional<uint16_t> parse_number(std::string_view text) {
  uint16_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool is_loopback(const Listen& listen) {
  return listen.host.starts_with("127.") || parse_address(listen.host) == parse_address("::1");
}

}  // namespace

Result<Listen> parse_listen(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host == "localhost") host = "127.0.0.1";
  const auto port = parse_number(text.substr(colon + 1));
  if (!port || !parse_address(host) || bracketed != host.contains(':')) {
    return problem("must be an IP address and a port, such as 127.0.0.1:11435 or [::1]:11435");
  }
  return Listen{.host = std::string(host), .port = *port};
}

Result<Network> parse_network(std::string_view text) {
  const size_t slash = text.find('/');
  const int implied = text.contains(':') ? 0 : mapped_prefix_bits;
  const auto address = parse_address(text.substr(0, slash));
  const auto bits = text.contains('/') ? parse_number(text.substr(slash + 1)) : 128 - implied;
  if (!address || !bits || implied + *bits > 128) {
    return problem("must be an IP address or a range, such as 172.17.0.0/16");
  }
  return Network{.address = *address, .prefix_bits = implied + *bits};
}

std::string to_string(const Listen& listen) {
  return listen.host.contains(':') ? fmt::format("[{}]:{}", listen.host, listen.port)
                                   : fmt::format("{}:{}", listen.host, listen.port);
}

Result<void> check_exposure(const Config& config, const Listen& listen) {
  if (is_loopback(listen) || !config.api_keys.empty() || !config.allow_from.empty()) return {};
  return problem(
      "on {} other machines could run your tools: set api_keys = [\"${{MCPD_KEY}}\"] or "
      "allow_from = [\"172.17.0.0/16\"] in the TOML config, or listen on 127.0.0.1",
      to_string(listen));
}

}  // namespace mcpd::config
