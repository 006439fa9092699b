#include "daemon/terminal.h"

#include <unistd.h>

#include "base/secrets.h"
#include "base/text.h"

namespace mcpd::terminal {
namespace {

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return takes_escapes() && !(refusal && *refusal);
}

size_t width(const Cell& cell) {
  return std::ranges::count_if(printable(cell.text), [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

bool takes_escapes() {
  const char* kind = std::getenv("TERM");
  return isatty(STDOUT_FILENO) && !(kind && std::string_view(kind) == "dumb");
}

std::string paint(Colour colour, std::string_view text, std::string_view keep) {
  static constexpr int codes[] = {0, 31, 32, 33, 2, 1};
  static const bool coloured = wants_colour();
  if (!coloured || colour == Colour::none) return printable(text, keep);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes[std::to_underlying(colour)], printable(text, keep));
}

void print_table(const std::vector<Row>& rows) {
  std::map<size_t, size_t> widths;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width(row[i]));
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line.append(paint(row[i].colour, row[i].text)).append(widths[i] - width(row[i]) + 2, ' ');
    }
    fmt::println("{}", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void write_now(std::FILE* file, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file) < text.size() || std::fflush(file) != 0) {
    throw Error("cannot write the output: {}", std::generic_category().message(errno));
  }
}

void print_json(const json::value& value) {
  fmt::println("{}", printable(to_pretty_json(value), "\n"));
}

void complain(std::string_view message) { fmt::println(stderr, "{}", printable(redact(message))); }

}  // namespace mcpd::terminal
