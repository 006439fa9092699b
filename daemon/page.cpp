#include "daemon/page.h"

namespace mcpd {
namespace {

struct File {
  std::string_view name;
  std::string_view content;
};

constexpr File files[] = {
#include "page_files.inc"
};

// With Trusted Types required and no policy allowed, the browser refuses to parse any string as
// markup, whatever the scripts do.
constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string path_of(const File& file) {
  return file.name == "index.html" ? "/mcpd/" : fmt::format("/mcpd/assets/{}", file.name);
}

const char* type_of(const File& file) {
  if (file.name.ends_with(".html")) return "text/html; charset=utf-8";
  if (file.name.ends_with(".css")) return "text/css; charset=utf-8";
  if (file.name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

}  // namespace

std::optional<proxy::OwnReply> page_file(std::string_view path) {
  const File* file = std::ranges::find(files, path, path_of);
  if (file == std::end(files)) return std::nullopt;
  return proxy::OwnReply{.headers = {{"Content-Type", type_of(*file)},
                                     {"Content-Security-Policy", content_security_policy},
                                     {"Cache-Control", "no-cache"}},
                         .body = std::string(file->content)};
}

}  // namespace mcpd
