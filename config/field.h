#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "config/document.h"

namespace mcpd::config {

using Names = std::span<const std::string_view>;

// The name that `word` is most likely a misspelling of, or "".
std::string_view nearest(std::string_view word, Names names);

// A value in a document, which it borrows. Reading it as what it is not throws Error; that names
// the file, line and key, and never quotes the value.
class Field {
 public:
  explicit Field(const Document& document) : document_(&document), node_(&document.root) {}

  const Document& document() const { return *document_; }
  const std::string& key() const { return node_->key; }

  // "file:line: key: message".
  std::string describe(std::string_view message) const;
  [[noreturn]] void fail(std::string_view message) const;

  template <class T>
  T require(Result<T> result) const {
    if (!result) fail(result.error());
    return *std::move(result);
  }

  // Of a table. JSON's null counts as absent.
  std::vector<Field> members() const;
  std::optional<Field> find(std::string_view key) const;
  void expect_keys(Names known) const;

  // Of a list.
  std::vector<Field> items() const;
  std::vector<std::string> texts() const;

  const std::string& text() const;
  // Text, or a number or boolean as text.
  const std::string& scalar() const;
  bool boolean() const;
  int integer(int least, int most) const;
  std::chrono::milliseconds seconds() const;
  // The position of the text among `names`.
  size_t choice(Names names) const;

 private:
  Field(const Field& parent, const Node& node, std::string path)
      : document_(parent.document_), node_(&node), path_(std::move(path)) {}

  void expect(Node::Kind kind, std::string_view description) const;
  double number() const;

  const Document* document_;
  const Node* node_;
  std::string path_;
};

}  // namespace mcpd::config
