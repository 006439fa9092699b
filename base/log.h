#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

// One line per event on standard error, with secrets and control characters taken out.
namespace mcpd::log {

enum class Level { debug, info, warn, error };

// Takes the names that people use, in any case: "warning" and "trace" too.
std::optional<Level> parse_level(std::string_view name);
void set_level(Level level);
bool enabled(Level level);
void write(Level level, std::string_view message);

template <Level level>
struct Writer {
  template <class... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    if (enabled(level)) write(level, fmt::format(format, std::forward<Args>(args)...));
  }
};

inline constexpr Writer<Level::debug> debug;
inline constexpr Writer<Level::info> info;
inline constexpr Writer<Level::warn> warn;
inline constexpr Writer<Level::error> error;

}  // namespace mcpd::log
