#pragma once

#include "base/error.h"

namespace mcpd::proxy {

// Ends a request whose reply has not begun with an error of our own.
class Rejection : public Error {
 public:
  Rejection(int status, std::string_view message) : Error("{}", message), status(status) {}

  int status;
};

}  // namespace mcpd::proxy
