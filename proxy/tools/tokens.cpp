#include "proxy/tools/tokens.h"

#include <utility>

#include "base/text.h"

namespace mcpd::tools {
namespace {

// Costs are in sixteenths of a token.
constexpr int64_t one = 16;

// What each byte adds, given those before it. A text never costs more than its parts together.
class Meter {
 public:
  int64_t cost(unsigned char c) {
    const Kind kind = kind_of(c);
    const bool continues = kind == last_ || (kind == Kind::lower && last_ == Kind::upper);
    run_ = continues ? run_ + 1 : 0;
    last_ = kind;
    switch (kind) {
      case Kind::lower:
        return !continues ? one : run_ < 6 ? 0 : 5;
      case Kind::upper:
        return continues ? 8 : one;
      case Kind::space:
        return continues ? 2 : 0;
      case Kind::mark:
        return continues ? 5 : one;
      case Kind::joiner:
        return 10;
      case Kind::single:
        return one;
      case Kind::wide:
        return c >= 0xF0 ? 3 * one : c >= 0xE0 ? 24 : c >= 0xC0 ? 14 : 0;
    }
    std::unreachable();
  }

 private:
  enum class Kind { lower, upper, space, mark, joiner, single, wide };

  static Kind kind_of(unsigned char c) {
    if (c >= 'a' && c <= 'z') return Kind::lower;
    if (c >= 'A' && c <= 'Z') return Kind::upper;
    if (c == ' ') return Kind::space;
    if (c == '_') return Kind::joiner;
    if (c >= 0x80) return Kind::wide;
    // Many tokenizers give each digit its own token, and Ollama writes these marks as \u003c.
    if (c < ' ' || (c >= '0' && c <= '9') || c == '<' || c == '>' || c == '&') return Kind::single;
    return Kind::mark;
  }

  Kind last_ = Kind::single;
  size_t run_ = 0;
};

}  // namespace

int64_t estimate_tokens(std::string_view text) {
  Meter meter;
  int64_t total = 0;
  for (const char c : text) total += meter.cost(c);
  return (total + one - 1) / one;
}

std::string_view prefix_within(std::string_view text, int64_t tokens) {
  Meter meter;
  int64_t total = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    total += meter.cost(text[i]);
    if ((total + one - 1) / one > tokens) return utf8_prefix(text, i);
  }
  return text;
}

}  // namespace mcpd::tools
