#include "proxy/tools/quoting.h"

#include "proxy/tools/names.h"

namespace mcpd::tools {
namespace {

constexpr size_t fence_length = 3;
constexpr size_t code_indent = 4;
// In UTF-8.
constexpr uint32_t left_quotation_mark = 0xE2809C;
constexpr uint32_t right_quotation_mark = 0xE2809D;
constexpr uint32_t space_and_apostrophe = 0x2027;

}  // namespace

bool Quoting::covers(char next) {
  end_run(next);
  return run_ > 0 || code_ > 0 || block_quote_ || quotation_ || is_indented_code() ||
         (recent_ & 0xFFFF) == space_and_apostrophe;
}

void Quoting::add(char c) {
  end_run(c);
  if (c == '`' || (c == '~' && (line_is_blank_ || run_ > 0))) {
    if (run_++ == 0) run_starts_line_ = line_is_blank_;
    run_mark_ = c;
  } else if (c == '\n') {
    end_line();
  } else if (c == '>' && line_is_blank_) {
    block_quote_ = true;
  } else if (code_ == 0) {
    follow_quotation_marks(c);
  }
  if (line_is_blank_ && (c == ' ' || c == '\t')) {
    indent_ += c == ' ' ? 1 : code_indent;
  } else {
    line_is_blank_ = c == '\n';
  }
  recent_ = recent_ << 8 | static_cast<unsigned char>(c);
}

void Quoting::end_line() {
  has_text_ = has_text_ || !line_is_blank_;
  after_paragraph_ = line_is_blank_ ? has_text_ : is_indented_code();
  indent_ = 0;
  // Only a fence outlasts its line, so that one stray mark cannot hide a later call.
  if (code_ < fence_length) code_ = 0;
  code_began_on_line_ = block_quote_ = quotation_ = false;
}

bool Quoting::is_indented_code() const { return after_paragraph_ && indent_ >= code_indent; }

void Quoting::end_run(char next) {
  if (run_ == 0 || next == run_mark_) return;
  if (code_ == 0) {
    if (run_mark_ == '`' || run_ >= fence_length) {
      code_ = run_;
      code_mark_ = run_mark_;
      code_began_on_line_ = true;
    }
  } else if (run_mark_ == code_mark_) {
    // A run with a language after it opens an inner fence rather than closing this one.
    const bool closes_fence = next == '\n' || (run_starts_line_ && !is_alphanumeric(next));
    if (code_began_on_line_ ? run_ == code_ : run_ >= code_ && closes_fence) code_ = 0;
  }
  run_ = 0;
}

void Quoting::follow_quotation_marks(char c) {
  const auto previous = static_cast<char>(recent_ & 0xFF);
  const uint32_t last_three = (recent_ << 8 | static_cast<unsigned char>(c)) & 0xFFFFFF;
  // After a letter or digit it can only close: 5" is a length.
  if (c == '"' && previous != '\\') quotation_ = !quotation_ && !is_alphanumeric(previous);
  if (last_three == left_quotation_mark) quotation_ = true;
  if (last_three == right_quotation_mark) quotation_ = false;
}

}  // namespace mcpd::tools
