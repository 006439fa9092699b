#include "proxy/loop/audit.h"

#include <atomic>
#include <fcntl.h>
#include <unistd.h>

#include <fmt/chrono.h>

#include "base/secrets.h"
#include "base/text.h"

namespace mcpd::loop {
namespace {

constexpr off_t max_file_bytes = 10 << 20;
constexpr int older_files = 3;
constexpr size_t max_backlog_bytes = 16 << 20;

json::object describe(const Audit::Entry& entry) {
  using std::chrono::milliseconds;
  const auto now = std::chrono::floor<milliseconds>(std::chrono::system_clock::now());
  json::object caller{{"address", entry.caller.address}};
  if (!entry.caller.key_name.empty()) caller["key"] = entry.caller.key_name;
  if (!entry.caller.user.empty()) caller["user"] = abbreviate(entry.caller.user, 256);
  const Call& call = entry.call;
  return {{"time", fmt::format("{:%FT%T}Z", now)},
          {"caller", std::move(caller)},
          {"model", entry.model},
          {"server", call.server},
          {"tool", call.tool.empty() ? abbreviate(call.name, 256) : call.tool},
          {"decision", call.decision},
          {"outcome", entry.outcome},
          {"duration_ms", std::chrono::round<milliseconds>(entry.duration).count()}};
}

}  // namespace

struct Audit::File {
  explicit File(std::filesystem::path file) : path(std::move(file)) {}

  // Opened for each line, so that the user may move or delete it at any time.
  void append(std::string_view line) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) return report(errno);
    const ssize_t written = ::write(file, line.data(), line.size());
    report(written < 0 ? errno : std::cmp_less(written, line.size()) ? ENOSPC : 0);
    const bool full = lseek(file, 0, SEEK_CUR) >= max_file_bytes;
    close(file);
    if (full) rotate();
  }

  void rotate() const {
    const auto numbered = [this](int number) {
      return number == 0 ? path.string() : fmt::format("{}.{}", path.string(), number);
    };
    std::error_code not_there_yet;
    for (int number = older_files; number > 0; --number) {
      std::filesystem::rename(numbered(number - 1), numbered(number), not_there_yet);
    }
  }

  void report(int code) {
    if (error.exchange(code) != code && code != 0) log::error("{}", problem());
  }

  std::string problem() const {
    const int code = error;
    if (code == 0) return "";
    return fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(code));
  }

  const std::filesystem::path path;
  std::atomic<int> error = 0;
  std::atomic<size_t> backlog_bytes = 0;
};

Audit::Audit(Worker& worker, const std::filesystem::path& folder)
    : worker_(worker), file_(std::make_shared<File>(folder / "audit.jsonl")) {}

void Audit::write(const Entry& entry, const config::State& settings) {
  if (!settings.audit) return;
  if (file_->backlog_bytes > max_backlog_bytes) return file_->report(ENOBUFS);
  json::object fields = describe(entry);
  if (settings.audit_arguments) fields["arguments"] = entry.call.arguments;
  std::string line = printable(redact(to_json(fields))) + "\n";
  file_->backlog_bytes += line.size();
  worker_.post([file = file_, line = std::move(line)] {
    file->append(line);
    file->backlog_bytes -= line.size();
  });
}

std::string Audit::problem() const { return file_->problem(); }

}  // namespace mcpd::loop
