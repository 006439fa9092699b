#include "base/url.h"

#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/url.hpp>

namespace mcpd {

namespace urls = boost::urls;

std::string Url::authority() const {
  const std::string name = host.contains(':') ? "[" + host + "]" : host;
  return port == (tls ? "443" : "80") ? name : name + ":" + port;
}

std::string Url::origin() const { return (tls ? "https://" : "http://") + authority(); }

Result<Url> parse_url(std::string_view text) {
  const auto parsed = urls::parse_uri(text);
  const auto scheme = parsed ? parsed->scheme_id() : urls::scheme::none;
  if ((scheme != urls::scheme::http && scheme != urls::scheme::https) || parsed->host().empty()) {
    return problem("not an address like http://host:port/path");
  }
  Url url{.tls = scheme == urls::scheme::https,
          .host = parsed->host_address(),
          .target = std::string(parsed->encoded_target()),
          .credentials = parsed->userinfo()};
  if (parsed->has_port() && parsed->port_number() == 0) return problem("the port is not valid");
  url.port = parsed->has_port() ? std::to_string(parsed->port_number()) : url.tls ? "443" : "80";
  if (!url.target.starts_with('/')) url.target.insert(0, "/");
  return url;
}

Result<Url> resolve_url(const Url& base, std::string_view reference) {
  const auto relative = urls::parse_uri_reference(reference);
  urls::url resolved(base.origin() + base.target);
  if (!relative || !resolved.resolve(*relative)) return problem("not a valid address");
  return parse_url(resolved.buffer());
}

Result<std::string> percent_decode(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded) return problem("invalid percent escape");
  return encoded->decode();
}

}  // namespace mcpd
