#include <boost/json/basic_parser_impl.hpp>

#include "base/json.h"
#include "config/document.h"

namespace mcpd::config {
namespace {

// Boost.JSON's values have no positions, so this builds nodes from the parser's events.
class Builder {
 public:
  using Code = boost::system::error_code;
  using Text = json::string_view;

  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;

  size_t line = 0;

  Node take_root() { return std::move(open_.front().children.front()); }

  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  static bool on_comment_part(Text, Code&) { return true; }
  static bool on_comment(Text, Code&) { return true; }
  bool on_object_begin(Code&) { return open(Node::Kind::table); }
  bool on_object_end(size_t, Code&) { return close(); }
  bool on_array_begin(Code&) { return open(Node::Kind::list); }
  bool on_array_end(size_t, Code&) { return close(); }
  bool on_key_part(Text part, size_t, Code&) { return append(next_.key, part); }
  bool on_key(Text part, size_t, Code&) { return append(next_.key, part); }
  bool on_string_part(Text part, size_t, Code&) { return append(next_.text, part); }
  bool on_string(Text part, size_t, Code&) { return add(Node::Kind::text, part); }
  bool on_number_part(Text part, Code&) { return append(next_.text, part); }
  bool on_int64(int64_t, Text part, Code&) { return add(Node::Kind::number, part); }
  bool on_uint64(uint64_t, Text part, Code&) { return add(Node::Kind::number, part); }
  bool on_double(double, Text part, Code&) { return add(Node::Kind::number, part); }
  bool on_bool(bool flag, Code&) { return add(Node::Kind::boolean, flag ? "true" : "false"); }
  bool on_null(Code&) { return add(Node::Kind::null, ""); }

 private:
  static bool append(std::string& text, Text part) {
    text += part;
    return true;
  }

  bool open(Node::Kind kind) {
    next_.kind = kind;
    next_.line = line;
    open_.push_back(std::exchange(next_, {}));
    return true;
  }

  bool close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(node));
    return true;
  }

  bool add(Node::Kind kind, Text part) { return append(next_.text, part) && open(kind) && close(); }

  Node next_;
  std::vector<Node> open_{1};
};

}  // namespace

Result<Node> parse_json_document(std::string_view text) {
  json::parse_options options = json_options();
  options.allow_comments = true;
  options.allow_trailing_commas = true;
  json::basic_parser<Builder> parser(options);
  Builder& builder = parser.handler();

  // Fed line by line, so that the builder knows where it is.
  boost::system::error_code error;
  do {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    ++builder.line;
    const size_t used = parser.write_some(!text.empty(), line.data(), line.size(), error);
    if (!error && used < line.size()) error = json::error::extra_data;
  } while (!error && !text.empty());

  if (error) return problem("{}: not valid JSON: {}", builder.line, error.message());
  return builder.take_root();
}

}  // namespace mcpd::config
