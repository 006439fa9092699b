#include "base/json.h"

#include <cmath>

namespace mcpd {
namespace {

struct Layout {
  bool indented = false;
  bool sorted = false;
};

class Writer {
 public:
  explicit Writer(std::string& out, Layout layout = {}) : out_(out), layout_(layout) {}

  void write(const json::value& value) {
    json::visit([this](const auto& alternative) { write(alternative); }, value);
  }

  void write(const json::array& array) {
    write_list('[', array, ']', [this](const json::value& item) { write(item); });
  }

  void write(const json::object& object) {
    const auto write_member = [this](const json::key_value_pair& member) {
      append_json_string(out_, member.key());
      out_ += layout_.indented ? ": " : ":";
      write(member.value());
    };
    if (!layout_.sorted) return write_list('{', object, '}', write_member);
    std::vector<std::reference_wrapper<const json::key_value_pair>> members(object.begin(),
                                                                            object.end());
    std::ranges::sort(members, {},
                      [](auto member) { return std::string_view(member.get().key()); });
    write_list('{', members, '}', write_member);
  }

 private:
  void write(const json::string& text) { append_json_string(out_, text); }
  void write(std::nullptr_t) { out_ += "null"; }
  void write(bool flag) { out_ += flag ? "true" : "false"; }
  void write(int64_t number) { out_ += fmt::format_int(number).c_str(); }
  void write(uint64_t number) { out_ += fmt::format_int(number).c_str(); }
  void write(double number) { out_ += std::isfinite(number) ? fmt::to_string(number) : "null"; }

  void write_list(char open, const auto& items, char close, const auto& write_item) {
    out_ += open;
    ++depth_;
    for (bool first = true; const auto& item : items) {
      if (!std::exchange(first, false)) out_ += ',';
      break_line();
      write_item(item);
    }
    --depth_;
    if (!items.empty()) break_line();
    out_ += close;
  }

  void break_line() {
    if (layout_.indented) out_.append("\n").append(2 * depth_, ' ');
  }

  std::string& out_;
  Layout layout_;
  size_t depth_ = 0;
};

std::string laid_out(const json::value& value, Layout layout) {
  std::string out;
  Writer(out, layout).write(value);
  return out;
}

}  // namespace

json::parse_options json_options() {
  json::parse_options options;
  options.max_depth = max_json_depth;
  options.numbers = json::number_precision::precise;
  options.allow_invalid_utf8 = true;
  options.allow_invalid_utf16 = true;
  return options;
}

Result<json::value> parse_json(std::string_view text) {
  boost::system::error_code error;
  json::value value = json::parse(text, error, {}, json_options());
  if (error) return std::unexpected(error.message());
  return value;
}

void append_json(std::string& out, const json::value& value) { Writer(out).write(value); }
void append_json(std::string& out, const json::object& object) { Writer(out).write(object); }
void append_json(std::string& out, const json::array& array) { Writer(out).write(array); }

void append_json_string(std::string& out, std::string_view text) {
  json::serializer serializer;
  serializer.reset(json::string_view(text));
  char buffer[4096];
  // An image would otherwise be copied each time that `out` doubles.
  if (text.size() > sizeof buffer) out.reserve(out.size() + text.size() + text.size() / 8);
  while (!serializer.done()) out += serializer.read(buffer);
}

std::string to_pretty_json(const json::value& value) { return laid_out(value, {.indented = true}); }

std::string to_canonical_json(const json::value& value) {
  return laid_out(value, {.sorted = true});
}

JsonView JsonView::operator[](std::string_view key) const {
  const json::value* member = object_ ? object_->if_contains(key) : nullptr;
  return member ? JsonView(*member) : JsonView();
}

const json::value& JsonView::value() const {
  static const json::value null;
  return value_ ? *value_ : null;
}

const json::object& JsonView::object() const {
  static const json::object empty;
  return object_ ? *object_ : empty;
}

const json::array& JsonView::array() const {
  static const json::array empty;
  return value().is_array() ? value().get_array() : empty;
}

std::string_view JsonView::text() const {
  return value().is_string() ? std::string_view(value().get_string()) : std::string_view("");
}

bool JsonView::boolean(bool otherwise) const {
  return value().is_bool() ? value().get_bool() : otherwise;
}

int64_t JsonView::integer(int64_t otherwise) const {
  boost::system::error_code error;
  const auto number = value().to_number<int64_t>(error);
  return error ? otherwise : number;
}

}  // namespace mcpd
