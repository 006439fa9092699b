#include "base/event_splitter.h"

#include <charconv>
#include <utility>

namespace mcpd {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr size_t room_for_field_name = 16;

}  // namespace

EventSplitter::EventSplitter(size_t max_data)
    : max_data_(max_data), lines_(max_data + room_for_field_name) {}

std::optional<EventSplitter::Event> EventSplitter::next() {
  while (auto line = lines_.next()) {
    if (std::exchange(at_start_, false) && line->text.starts_with(byte_order_mark)) {
      line->text.remove_prefix(byte_order_mark.size());
    }
    if (!line->text.empty()) {
      take_field(line->text);
      continue;
    }
    last_id_ = id_;
    Event event = std::exchange(event_, {});
    if (event.data.ends_with('\n')) event.data.pop_back();
    if (!event.data.empty()) return event;
  }
  return std::nullopt;
}

void EventSplitter::restart() {
  lines_ = LineSplitter(max_data_ + room_for_field_name);
  event_ = {};
  id_ = last_id_;
  at_start_ = true;
}

void EventSplitter::take_field(std::string_view line) {
  const std::string_view name = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
  if (value.starts_with(' ')) value.remove_prefix(1);

  if (name == "data" && !event_.too_long) {
    event_.data.append(value);
    event_.too_long = event_.data.size() > max_data_;
    if (event_.too_long) event_.data.resize(max_data_);
    event_.data += '\n';
  } else if (name == "event" && !value.empty()) {
    event_.type = value;
  } else if (name == "id" && !value.contains('\0')) {
    id_ = value;
  } else if (name == "retry") {
    uint32_t delay = 0;
    const char* const end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(std::to_address(value.begin()), end, delay);
    if (error == std::errc() && stop == end) retry_ = std::chrono::milliseconds(delay);
  }
}

}  // namespace mcpd
