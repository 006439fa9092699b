#pragma once

#include <string>
#include <vector>

#include "base/json.h"

// What the commands print.
namespace mcpd::terminal {

enum class Colour { none, red, green, yellow, dim, bold };

// Whether standard output is a terminal that understands escape sequences.
bool takes_escapes();

// Text that is safe to show, with escapes for the colour if standard output is a terminal.
// `keep` is as for `printable`.
std::string paint(Colour colour, std::string_view text, std::string_view keep = "");

struct Cell {
  std::string text;
  Colour colour = Colour::none;
};

using Row = std::vector<Cell>;

// In aligned columns.
void print_table(const std::vector<Row>& rows);
void print_json(const json::value& value);
// Throws Error if it cannot, as when a pipe has closed.
void write_now(std::FILE* file, std::string_view text);
// On standard error, without secrets.
void complain(std::string_view message);

}  // namespace mcpd::terminal
