#include "config/confidential.h"

#include <filesystem>

#include "base/crypto.h"
#include "base/secrets.h"
#include "base/text.h"

namespace mcpd::config {
namespace {

bool matches(std::string_view name, std::initializer_list<std::string> globs) {
  return any_glob_matches(globs, to_lower(name));
}

bool sounds_secret(std::string_view name) {
  return matches(name, {"*key", "*token", "*secret", "*pass", "*passw*d", "*auth", "*bearer"});
}

// Such as MODE=readonly or sslmode=require, whose hiding would garble "required" everywhere.
bool is_plain_word(std::string_view name, std::string_view value) {
  return value.size() <= 10 &&
         std::ranges::all_of(value, [](char c) { return c >= 'a' && c <= 'z'; }) &&
         !matches(name, {"*key*", "*token*", "*secret*", "*pass*", "*pw*", "*auth*", "*cred*"});
}

// A Base64 key may start with a slash too, but not with a folder that exists.
bool is_path(std::string_view value) {
  std::error_code ignored;
  return value.starts_with('/') && !value.starts_with("//") &&
         std::filesystem::is_directory(value.substr(0, value.find('/', 1)), ignored);
}

bool is_bare_address(std::string_view value) {
  const auto url = parse_url(value);
  return value == "localhost" || value == "127.0.0.1" ||
         (url && url->credentials.empty() && url->target == "/");
}

void keep_as_written_and_decoded(std::string_view text) {
  keep_secret(text);
  keep_secret(percent_decode(text).value_or(""));
}

void keep_credentials_secret(std::string_view credentials) {
  // What follows the colon or, without one, all of it.
  keep_as_written_and_decoded(credentials.substr(credentials.find(':') + 1));
}

void keep_query_secret(std::string_view address) {
  if (!address.contains('?')) return;
  const std::string_view query = address.substr(address.find('?') + 1);
  keep_secret(query);
  for (const auto pair : split(query, '&')) {
    const std::string_view value = pair.substr(pair.find('=') + 1);
    if (!is_plain_word(pair.substr(0, pair.find('=')), value)) keep_as_written_and_decoded(value);
  }
}

// Of any scheme, such as postgres://user:password@host.
void keep_address_secret(std::string_view text) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return;
  const std::string_view rest = text.substr(scheme_end + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  if (const auto credentials = authority.substr(0, authority.rfind('@'));
      credentials != authority) {
    keep_credentials_secret(credentials);
  }
  keep_query_secret(rest);
}

}  // namespace

void keep_variable_secret(std::string_view name, std::string_view value) {
  const bool is_setting =
      matches(name, {"user", "logname", "lang", "lc_*", "tz", "term", "*log_level"});
  if (is_setting || is_plain_word(name, value) || is_path(value) || is_bare_address(value)) return;
  keep_secret(value);
  for (const auto line : split(value, '\n')) keep_secret(line);
  if (matches(value, {"bearer *", "basic *"})) keep_header_secret(name, value);
  keep_address_secret(value);
}

void keep_header_secret(std::string_view name, std::string_view value) {
  if (matches(name, {"accept*", "content-type", "user-agent", "host"})) return;
  keep_secret(value);
  for (const auto part : split(value, ';')) keep_secret(part.substr(part.find_last_of(' ') + 1));
}

void keep_url_secret(const Url& url) {
  keep_credentials_secret(url.credentials);
  keep_secret(to_base64(url.credentials));
  keep_query_secret(url.target);
}

void keep_arguments_secret(std::span<const std::string> arguments) {
  std::string_view previous;
  for (const std::string_view argument : arguments) {
    const size_t equals = argument.find('=');
    if (previous.starts_with('-') && sounds_secret(previous) && !argument.starts_with('-')) {
      keep_variable_secret(previous, argument);
    } else if (previous == "--header" || previous == "-H") {
      const size_t colon = argument.find(':');
      keep_header_secret(argument.substr(0, colon), trim(argument.substr(colon + 1)));
    } else if (equals != std::string_view::npos && sounds_secret(argument.substr(0, equals))) {
      keep_variable_secret(argument.substr(0, equals), argument.substr(equals + 1));
    }
    keep_address_secret(argument);
    previous = argument;
  }
}

}  // namespace mcpd::config
