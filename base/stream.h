#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/async.h"
#include "base/url.h"

namespace mcpd {

// A connection, closed with the object. One read and one write may be under way at once.
// Failures throw Error.
class Stream {
 public:
  virtual ~Stream() = default;

  // Returns 0 once the peer has closed.
  virtual Task<size_t> read_some(std::span<char> buffer) = 0;
  // Sends all the pieces, in one system call where it can.
  virtual Task<> write(std::span<const std::string_view> pieces) = 0;
  // Whether the peer has neither sent anything nor closed. Does not wait.
  virtual bool is_quiet() = 0;
};

// An https peer is verified against the system's certificates, or SSL_CERT_FILE.
Task<std::unique_ptr<Stream>> connect(Url url);

}  // namespace mcpd
