#pragma once

#include <string>
#include <string_view>

#include "daemon/terminal.h"

namespace mcpd::chat {

// Lays out one streamed answer as text that is safe on a terminal. How the stream is cut into
// pieces makes no difference to the text.
class Printer {
 public:
  // Thinking has the tool activity in it, and is set without blank lines.
  enum class Channel { thinking, content };

  explicit Printer(terminal::Colour thinking = terminal::Colour::none) : thinking_(thinking) {}

  // Each returns what to write now.
  std::string add(Channel channel, std::string_view piece);
  std::string end_line();
  std::string finish();

 private:
  std::string lay_out(std::string_view text);

  terminal::Colour thinking_;
  Channel channel_ = Channel::content;
  std::string partial_character_;
  size_t owed_blank_lines_ = 0;  // written only if more text follows
  bool begun_ = false;           // whether any text has been written
  bool in_channel_ = false;      // and any since the channel last changed
  bool in_line_ = false;
};

}  // namespace mcpd::chat
