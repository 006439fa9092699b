#include "base/log.h"

#include <atomic>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/secrets.h"
#include "base/text.h"

namespace mcpd::log {
namespace {

std::atomic<Level> threshold = Level::info;

// The journal adds its own time, and reads the priority from a prefix.
const bool to_journal = std::getenv("JOURNAL_STREAM") != nullptr;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(to_journal ? "%v" : "%Y-%m-%d %T.%e %v");
    return made;
  }();
  return instance;
}

}  // namespace

std::optional<Level> parse_level(std::string_view name) {
  const std::string lower = to_lower(name);
  if (lower == "debug" || lower == "trace") return Level::debug;
  if (lower == "info") return Level::info;
  if (lower == "warn" || lower == "warning") return Level::warn;
  if (lower == "error" || lower == "critical") return Level::error;
  return std::nullopt;
}

void set_level(Level level) { threshold = level; }

bool enabled(Level level) { return level >= threshold; }

void write(Level level, std::string_view message) {
  static constexpr std::string_view priorities[] = {"<7>", "<6>", "<4>", "<3>"};
  static constexpr std::string_view names[] = {"debug ", "info  ", "warn  ", "error "};
  const auto& prefixes = to_journal ? priorities : names;
  logger().info("{}{}", prefixes[static_cast<int>(level)], printable(redact(message)));
}

}  // namespace mcpd::log
