#include "proxy/tools/keywords.h"

#include <ranges>
#include <set>

#include <boost/nowide/utf/utf.hpp>
#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/tools/names.h"

namespace mcpd::tools {
namespace {

namespace utf = boost::nowide::utf;

constexpr size_t max_query_words = 256;
constexpr size_t max_text = 8192;

// English articles, pronouns, auxiliaries, conjunctions and prepositions. Descriptions seldom have
// "my" or "can", so BM25 would take them for telling words.
constexpr std::string_view function_words =
    " a an the this that these those some any other i me my mine we us our you your he him his she"
    " her it its they them their what which who whom how there am is are was were be been being do"
    " does did have has had can could will would shall should may might must s t m d ll re ve and"
    " or but if so than then as of to in on at by for from with about into please ";

enum class Kind { gap, lower, upper, digit, unspaced };

Kind kind_of(utf::code_point c) {
  if (c >= 'A' && c <= 'Z') return Kind::upper;
  if (c >= '0' && c <= '9') return Kind::digit;
  if (c < 0x80) return is_alphanumeric(static_cast<char>(c)) ? Kind::lower : Kind::gap;
  const auto in = [c](utf::code_point first, utf::code_point last) {
    return c >= first && c <= last;
  };
  // Punctuation and symbols; then Thai and Lao, and Chinese, Japanese and Korean.
  if (in(0x80, 0xBF) || in(0x2000, 0x303F) || in(0xFF00, 0xFF20)) return Kind::gap;
  return in(0xE00, 0xEFF) || in(0x3040, 0xD7AF) ? Kind::unspaced : Kind::lower;
}

struct Character {
  std::string_view bytes;
  Kind kind = Kind::gap;
};

// With a gap at each end.
std::vector<Character> characters_of(std::string_view valid) {
  std::vector<Character> characters(1);
  for (auto next = valid.begin(); next != valid.end();) {
    const auto start = next;
    const Kind kind = kind_of(utf::utf_traits<char>::decode_valid(next));
    characters.push_back({{start, next}, kind});
  }
  characters.emplace_back();
  return characters;
}

void add_parameter_text(JsonView schema, std::string& out) {
  out.append(schema["description"].text()) += ' ';
  for (const JsonView value : schema["enum"].array()) out.append(value.text()) += ' ';
  for (const auto& [name, property] : schema["properties"].object()) {
    out.append(name) += ' ';
    add_parameter_text(property, out);
  }
  if (schema["items"]) add_parameter_text(schema["items"], out);
}

std::string spaced(std::string_view text) {
  return fmt::to_string(fmt::join(words_of(utf8_prefix(text, max_text)), " "));
}

// People write an address where a tool says "URL" or "path", and in every language alike.
std::string with_kinds_of_addresses(std::string_view query) {
  bool has_path = false;
  for (size_t i = 0; i + 1 < query.size() && !has_path; ++i) {
    const char before = i == 0 ? ' ' : query[i - 1];
    has_path = query[i] == '/' && is_alphanumeric(query[i + 1]) && !is_alphanumeric(before) &&
               before != '/';
  }
  return fmt::format("{}{}{}", query.contains("://") ? "url " : "", has_path ? "path " : "", query);
}

}  // namespace

std::vector<std::string> words_of(std::string_view text) {
  const std::string valid = valid_utf8(text);
  const std::vector<Character> characters = characters_of(valid);
  std::vector<std::string> words;
  for (size_t i = 1; i + 1 < characters.size(); ++i) {
    const Kind before = characters[i - 1].kind;
    const Kind after = characters[i + 1].kind;
    const auto [bytes, kind] = characters[i];
    if (kind == Kind::gap) continue;
    if (kind == Kind::unspaced) {
      if (after == kind) words.push_back(std::string(bytes).append(characters[i + 1].bytes));
      if (after != kind && before != kind) words.emplace_back(bytes);
      continue;
    }
    const bool continues = kind == Kind::upper
                               ? before == kind && after != Kind::lower
                               : before == kind || (kind == Kind::lower && before == Kind::upper);
    if (!continues) words.emplace_back();
    words.back() += bytes;
  }
  return words;
}

KeywordIndex::KeywordIndex(std::span<const Tool> tools) : size_(tools.size()) {
  database_.script(
      "CREATE VIRTUAL TABLE tools USING fts5(name, description, parameters, content = '', "
      "tokenize = 'porter unicode61 remove_diacritics 2')");
  sqlite::Transaction transaction(database_);
  for (int64_t row = 0; const Tool& tool : tools) {
    std::string parameters;
    add_parameter_text(tool.parameters, parameters);
    database_.execute("INSERT INTO tools(rowid, name, description, parameters) VALUES (?, ?, ?, ?)",
                      row++, spaced(tool.path()), spaced(tool.original->description),
                      spaced(parameters));
  }
  transaction.commit();
}

std::vector<double> KeywordIndex::scores(std::string_view query) {
  // Words hold no quotation marks, so quoting makes each a plain term.
  std::set<std::string> terms;
  for (const std::string& word : words_of(with_kinds_of_addresses(query))) {
    const std::string term = to_lower(word);
    if (function_words.contains(' ' + term + ' ')) continue;
    if (terms.size() < max_query_words) terms.insert('"' + term + '"');
  }
  std::vector<double> scores(size_);
  if (terms.empty()) return scores;
  const std::string expression = fmt::to_string(fmt::join(terms, " OR "));
  auto rows = database_.query(
      "SELECT rowid, -bm25(tools, 2, 1, 0.5) FROM tools WHERE tools MATCH ?", expression);
  while (rows.next()) scores.at(rows.integer(0)) = rows.real(1);
  return scores;
}

}  // namespace mcpd::tools
