#include <algorithm>

#include "base/crypto.h"
#include "base/text.h"
#include "proxy/tools/reader.h"
#include "proxy/tools/results.h"
#include "proxy/tools/tokens.h"

namespace mcpd::tools {
namespace {

constexpr size_t max_entries = 256;
constexpr size_t max_bytes = 32 << 20;
constexpr size_t max_text = max_bytes / 4;
constexpr size_t id_digits = 8;
constexpr size_t max_notice = 256;
constexpr std::string_view notice_start = "\n[Cut here, ";

std::string notice(std::string_view id, size_t offset, size_t size, std::string_view tool) {
  return fmt::format(R"({}{} more bytes. To read on, call {} with {{"id":"{}","offset":{}}}])",
                     notice_start, size - offset, tool, id, offset);
}

}  // namespace

std::string Shelf::cut(std::string text, int64_t tokens, std::string_view owner,
                       std::string_view tool) {
  if (prefix_within(text, tokens).size() == text.size()) return text;
  if (const auto [entry, offset] = source_of(text, owner); entry) {
    return page(*entry, offset, tokens, tool);
  }
  return page(store(std::move(text), owner), 0, tokens, tool);
}

std::string Shelf::read_more(const json::object& arguments, int64_t tokens, std::string_view owner,
                             std::string_view tool) {
  const Entry* entry = find(JsonView(arguments)["id"].text(), owner);
  if (!entry) return "Error: no result with that id is kept. Call the original tool again.";
  const int64_t offset = JsonView(arguments)["offset"].integer(-1);
  if (offset < 0 || offset >= std::ssize(entry->text)) {
    return fmt::format("Error: \"offset\" must be from 0 to {}.", entry->text.size() - 1);
  }
  return page(*entry, utf8_prefix(entry->text, offset).size(), tokens, tool);
}

std::string Shelf::page(const Entry& entry, size_t offset, int64_t tokens, std::string_view tool) {
  const size_t size = entry.text.size();
  const std::string_view rest = std::string_view(entry.text).substr(offset);
  if (prefix_within(rest, tokens).size() == rest.size()) return std::string(rest);
  const int64_t longest_notice = estimate_tokens(notice(entry.id, size, 2 * size, tool));
  const std::string_view shown = prefix_within(rest, tokens - longest_notice);
  return std::string(shown) + notice(entry.id, offset + shown.size(), size, tool);
}

const Shelf::Entry* Shelf::find(std::string_view id, std::string_view owner) const {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.id == id && entry.owner == owner; });
  return found == entries_.end() ? nullptr : &*found;
}

// A tool can write a notice too, so the text before it must be what we hold.
std::pair<const Shelf::Entry*, size_t> Shelf::source_of(std::string_view text,
                                                        std::string_view owner) const {
  const size_t length = text.rfind(notice_start);
  if (length == std::string_view::npos || text.size() - length > max_notice) return {};
  Reader reader(text.substr(length));
  reader.until(" with ");
  const json::value arguments = reader.value().value_or(nullptr);
  const Entry* entry = find(JsonView(arguments)["id"].text(), owner);
  const auto end = static_cast<size_t>(JsonView(arguments)["offset"].integer());
  if (!entry || end < length || end > entry->text.size()) return {};
  if (entry->text.compare(end - length, length, text.substr(0, length)) != 0) return {};
  return {entry, end - length};
}

const Shelf::Entry& Shelf::store(std::string text, std::string_view owner) {
  if (text.size() > max_text) {
    text = fmt::format("{}\n[The rest was too long to keep.]", utf8_prefix(text, max_text));
  }
  // From the content, so that cutting the same text again gives the same prompt. The letter keeps
  // a model from writing it as a number.
  const std::string id = 'r' + to_hex(sha256(text)).substr(0, id_digits);
  std::erase_if(entries_, [&](const Entry& old) { return old.id == id && old.owner == owner; });
  entries_.push_back({id, std::string(owner), std::move(text)});

  size_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.text.size();
  while (bytes > max_bytes || entries_.size() > max_entries) {
    bytes -= entries_.front().text.size();
    entries_.pop_front();
  }
  return entries_.back();
}

}  // namespace mcpd::tools
