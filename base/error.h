#pragma once

#include <expected>
#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace mcpd {

// A peer, a file or the system failed. The text is written for the user.
// Cancellation is another type, so catching this never swallows it.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Input was past one of our stated limits.
class LimitError : public Error {
 public:
  using Error::Error;
};

// What code without I/O returns when its input may be bad.
template <class T>
using Result = std::expected<T, std::string>;

template <class... Args>
std::unexpected<std::string> problem(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace mcpd
