#include "daemon/chat/printer.h"

#include <boost/nowide/utf/utf.hpp>

namespace mcpd::chat {
namespace {

// How much of `text` is left without a character that is cut off at its end.
size_t whole_characters(std::string_view text) {
  namespace utf = boost::nowide::utf;
  for (const auto* next = text.begin(); next != text.end();) {
    const size_t start = next - text.begin();
    if (utf::utf_traits<char>::decode(next, text.end()) == utf::incomplete) return start;
  }
  return text.size();
}

}  // namespace

std::string Printer::add(Channel channel, std::string_view piece) {
  if (piece.empty()) return "";
  std::string out;
  if (channel != channel_) {
    out = finish();
    channel_ = channel;
  }
  const std::string text = std::exchange(partial_character_, {}).append(piece);
  const size_t whole = whole_characters(text);
  partial_character_ = text.substr(whole);
  return out + lay_out(std::string_view(text).substr(0, whole));
}

std::string Printer::finish() {
  std::string out = lay_out(std::exchange(partial_character_, {}));
  out += end_line();
  in_channel_ = false;
  owed_blank_lines_ = begun_ ? 1 : 0;
  return out;
}

std::string Printer::lay_out(std::string_view text) {
  const auto colour = channel_ == Channel::thinking ? thinking_ : terminal::Colour::none;
  std::string out;
  while (!text.empty()) {
    const std::string_view words = text.substr(0, text.find_first_of("\r\n"));
    if (!words.empty()) {
      out.append(std::exchange(owed_blank_lines_, 0), '\n');
      out += terminal::paint(colour, words, "\t");
      begun_ = in_channel_ = in_line_ = true;
    } else if (text.front() == '\n') {
      if (!in_line_ && in_channel_ && channel_ == Channel::content) ++owed_blank_lines_;
      out += end_line();
    }
    text.remove_prefix(std::max<size_t>(words.size(), 1));
  }
  return out;
}

std::string Printer::end_line() { return std::exchange(in_line_, false) ? "\n" : ""; }

}  // namespace mcpd::chat
