#pragma once

#include "base/http_client.h"
#include "base/json.h"
#include "config/config.h"

namespace mcpd::ollama {

// Ollama answered with an error status.
class Refusal : public Error {
 public:
  Refusal(int status, std::string body);

  int status;
  std::string body;
};

// Our connections to Ollama.
class Upstream {
 public:
  explicit Upstream(const config::Ollama& config);

  // Safe to show.
  std::string address() const { return client_.url().origin(); }

  // Adds the configured path prefix and headers, and our Via. If nothing answers, the
  // http::ConnectError names the address.
  Task<http::Response> send(http::Request request);

  // A POST of JSON whose response is a success; any other throws Refusal.
  Task<http::Response> post(std::string path, std::string_view body, http::Headers headers = {});

  // A GET, or with a body a POST, whose whole answer is JSON. Throws like `post`.
  Task<json::value> ask(std::string path, std::optional<json::object> body = {},
                        http::Headers headers = {});

  // Whether this process sent the request with these headers: then it is its own upstream.
  static bool is_own(const http::Headers& headers);

 private:
  Task<http::Response> expect_success(http::Request request);

  http::Client client_;
  http::Headers headers_;
  std::string path_prefix_;
};

}  // namespace mcpd::ollama
