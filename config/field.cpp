#include "config/field.h"

#include <cmath>
#include <numeric>

#include "base/text.h"

namespace mcpd::config {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest(std::string_view word, Names names) {
  const std::string lower = to_lower(word);
  std::string_view best;
  size_t least = std::max<size_t>(1, word.size() / 3) + 1;
  for (const auto name : names) {
    if (const size_t distance = edit_distance(lower, to_lower(name)); distance < least) {
      best = name;
      least = distance;
    }
  }
  return best;
}

std::string Field::describe(std::string_view message) const {
  return fmt::format("{}:{}: {}{}{}", document_->file.string(), node_->line, path_,
                     path_.empty() ? "" : ": ", message);
}

void Field::fail(std::string_view message) const { throw Error("{}", describe(message)); }

void Field::expect(Node::Kind kind, std::string_view description) const {
  if (node_->kind != kind) fail(fmt::format("must be {}", description));
}

std::vector<Field> Field::members() const {
  expect(Node::Kind::table, document_->is_json ? "an object" : "a table");
  std::vector<Field> fields;
  for (const Node& child : node_->children) {
    if (child.kind == Node::Kind::null) continue;
    // A key such as "TOKEN=abc" has swallowed its value.
    const std::string name = child.key.substr(0, child.key.find_first_of("=:"));
    const std::string shown = name + (name == child.key ? "" : "…");
    fields.push_back({*this, child, path_.empty() ? shown : path_ + "." + shown});
  }
  return fields;
}

std::optional<Field> Field::find(std::string_view key) const {
  std::optional<Field> found;
  for (const Field& member : members()) {
    if (member.key() != key) continue;
    if (found) member.fail("appears twice");
    found = member;
  }
  return found;
}

void Field::expect_keys(Names known) const {
  for (const Field& member : members()) {
    if (std::ranges::contains(known, member.key())) continue;
    const std::string_view meant = nearest(member.key(), known);
    if (!meant.empty()) member.fail(fmt::format("unknown key; did you mean \"{}\"?", meant));
    member.fail(fmt::format("unknown key; the keys here are {}{}", fmt::join(known, ", "),
                            path_.empty() ? "" : ". A top-level key goes above the first [table]"));
  }
}

std::vector<Field> Field::items() const {
  expect(Node::Kind::list, R"(a list, such as ["a", "b"])");
  std::vector<Field> fields;
  fields.reserve(node_->children.size());
  for (const Node& child : node_->children) {
    fields.push_back({*this, child, fmt::format("{}[{}]", path_, fields.size())});
  }
  return fields;
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> result;
  for (const Field& item : items()) result.push_back(item.text());
  return result;
}

const std::string& Field::text() const {
  expect(Node::Kind::text, "text in quotes");
  if (node_->text.contains('\0')) fail("must not hold a NUL character");
  return node_->text;
}

const std::string& Field::scalar() const {
  const bool is_word = node_->kind == Node::Kind::number || node_->kind == Node::Kind::boolean;
  return is_word ? node_->text : text();
}

bool Field::boolean() const {
  expect(Node::Kind::boolean, "true or false, without quotes");
  return node_->text == "true";
}

double Field::number() const {
  expect(Node::Kind::number, "a number, without quotes or a unit");
  return std::strtod(replace_all(node_->text, "_", "").c_str(), nullptr);
}

int Field::integer(int least, int most) const {
  const double value = number();
  if (value != std::floor(value) || value < least || value > most) {
    fail(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return static_cast<int>(value);
}

std::chrono::milliseconds Field::seconds() const {
  const double value = number();
  if (std::isnan(value) || value < 0.001 || value > 1e7) {
    fail("must be a number of seconds from 0.001 to 10000000");
  }
  return std::chrono::milliseconds(std::llround(value * 1000));
}

size_t Field::choice(Names names) const {
  const auto found = std::ranges::find(names, to_lower(scalar()));
  if (found == names.end()) fail(fmt::format("must be one of \"{}\"", fmt::join(names, "\", \"")));
  return found - names.begin();
}

}  // namespace mcpd::config
