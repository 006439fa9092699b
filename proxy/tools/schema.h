#pragma once

#include <set>
#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/json.h"

namespace mcpd::tools {

// One place in a foreign JSON Schema, with what `$ref` and `allOf` add to it. Any value will do:
// what makes no sense says nothing. It borrows the document.
class Schema {
 public:
  using Layers = boost::container::small_vector<const json::object*, 4>;

  explicit Schema(const json::value& document) : Schema(document, document) {}

  // Another place in the same document.
  Schema at(const json::value& place) const { return {*document_, place}; }

  // The place itself, then what it refers to. Bounded, and without repeats.
  const Layers& layers() const { return layers_; }
  // From the first layer that has it; null if none has.
  const json::value* find(std::string_view keyword) const;
  JsonView operator[](std::string_view keyword) const;

  // The JSON types that it names, without repeats.
  std::vector<std::string_view> types() const;
  // The members of `anyOf` or `oneOf`.
  const json::array& alternatives() const;
  const json::value* property(std::string_view name) const;
  std::set<std::string_view> required() const;

 private:
  Schema(const json::value& document, const json::value& place);
  void add(const json::value& place);
  const json::value* follow(std::string_view reference) const;

  const json::value* document_;
  Layers layers_;
};

// As JSON Schema names it. A whole number is an "integer".
std::string_view type_of(const json::value& value);

}  // namespace mcpd::tools
