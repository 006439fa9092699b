#include "proxy/loop/activity.h"

#include "base/text.h"

namespace mcpd::loop::activity {
namespace {

// A line runs from here to a newline, or to the tag that a frontend closes the thinking with.
constexpr std::string_view marker = "⚙ mcp: ";

template <class... Args>
std::string line(fmt::format_string<Args...> format, Args&&... args) {
  return fmt::format("{}{}\n\n", marker, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace

std::string code_span(std::string_view text) {
  const std::string plain = printable(abbreviate(text, 160));
  return "`" + replace_all(replace_all(plain, "`", "'"), "<", "‹") + "`";
}

std::string started(std::string_view path) { return line("{} running", code_span(path)); }

std::string progressed(std::string_view path, const mcp::Progress& progress) {
  return line("{} at {:g}{}{}", code_span(path), progress.done,
              progress.total ? fmt::format(" of {:g}", *progress.total) : "",
              progress.message.empty() ? "" : " " + code_span(progress.message));
}

std::string ended(std::string_view path, std::string_view outcome, Clock::duration duration) {
  const double seconds = std::chrono::duration<double>(duration).count();
  return seconds < 1 ? line("{} {} ({:.0f} ms)", code_span(path), outcome, seconds * 1000)
                     : line("{} {} ({:.1f} s)", code_span(path), outcome, seconds);
}

std::string not_run(std::string_view path, std::string_view decision) {
  return line("{} not run ({})", code_span(path), replace_all(decision, "_", " "));
}

std::string unavailable(std::string_view server) {
  return line("server {} is unavailable; `ollama-mcpd status` says why", code_span(server));
}

std::string empty_scope(std::string_view scope) {
  return line("no tools this time: {} matches none; `ollama-mcpd tools` lists them",
              code_span(scope));
}

std::string unknown_model(int status) {
  return line("no tools this time: Ollama answered {} when asked about the model", status);
}

std::string no_room(int64_t context) {
  return line(
      "no tools this time: the request leaves no room in a context of {} tokens; raise `num_ctx`, "
      "or turn off the frontend's own tools",
      context);
}

bool appears_in(std::string_view text) { return text.contains(marker); }

std::string strip(std::string_view text) {
  std::string kept;
  for (size_t at = text.find(marker); at != std::string_view::npos; at = text.find(marker)) {
    kept += text.substr(0, at);
    const size_t next = text.find_first_not_of("\r\n", text.find_first_of("\n<", at));
    text.remove_prefix(std::min(next, text.size()));
  }
  kept += text;
  const size_t open = kept.find("<think>");
  const size_t close = kept.find("</think>", open);
  if (close != std::string::npos && trim(kept.substr(open + 7, close - open - 7)).empty()) {
    kept.erase(open, close + 8 - open);
  }
  return std::string(trim(kept));
}

}  // namespace mcpd::loop::activity
