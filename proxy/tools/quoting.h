#pragma once

#include <cstddef>
#include <cstdint>

namespace mcpd::tools {

// Follows Markdown byte by byte, to tell whether the next byte is quoted: in code, in a block quote
// or between quotation marks.
class Quoting {
 public:
  // Whether `next`, which has not been added yet, would be quoted.
  bool covers(char next);
  void add(char c);

 private:
  void end_run(char next);
  void end_line();
  bool is_indented_code() const;
  void follow_quotation_marks(char c);

  // The run of backticks or tildes that is being read.
  char run_mark_ = 0;
  size_t run_ = 0;
  bool run_starts_line_ = false;

  // The run that opened the code that we are in. Three or more make a fence.
  char code_mark_ = 0;
  size_t code_ = 0;
  bool code_began_on_line_ = false;

  bool line_is_blank_ = true;
  size_t indent_ = 0;
  bool has_text_ = false;
  bool after_paragraph_ = false;  // where an indented line is code
  bool block_quote_ = false;
  bool quotation_ = false;
  uint32_t recent_ = ' ';  // the last four bytes
};

}  // namespace mcpd::tools
