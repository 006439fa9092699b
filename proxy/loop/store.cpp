#include "proxy/loop/store.h"

#include <fcntl.h>
#include <unistd.h>

namespace mcpd::loop {
namespace {

constexpr int64_t format_version = 1;
// More than any context holds.
constexpr size_t max_restored_bytes = 32 << 20;
// Keys are hexadecimal, so these two set apart the rows of `for_servers`, and end a range.
constexpr std::string_view servers_prefix = "s";
constexpr std::string_view past_any_key = "~";

constexpr std::string_view schema = R"(
  CREATE TABLE replies (key TEXT NOT NULL, fingerprint TEXT NOT NULL, time INTEGER NOT NULL,
                        record TEXT NOT NULL, UNIQUE (key, fingerprint));
  CREATE INDEX replies_by_time ON replies (time);
  CREATE TABLE questions (reference TEXT PRIMARY KEY, binding TEXT NOT NULL,
                          time INTEGER NOT NULL, question TEXT NOT NULL);
  CREATE INDEX questions_by_time ON questions (time);
  CREATE TABLE runs (reference TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
                     position INTEGER NOT NULL, result TEXT, PRIMARY KEY (reference, position));
)";

int64_t seconds(Store::Time time) { return time.time_since_epoch().count(); }

// A row wraps arguments that may themselves be as deep as we take.
json::value parse_stored(std::string_view text) {
  json::parse_options options = json_options();
  options.max_depth *= 2;
  boost::system::error_code gives_null;
  return json::parse(text, gives_null, {}, options);
}

std::optional<tools::ResultText> stored_result(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(decode_result(parse_stored(text)));
}

// SQLite would make the file readable by all; its side files copy this one's mode.
std::string private_file(const std::filesystem::path& file) {
  if (file.empty()) return ":memory:";
  if (const int made = open(file.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600); made >= 0)
    close(made);
  return file;
}

void check_undamaged(sqlite::Database& database) {
  auto verdict = database.query("PRAGMA quick_check(1)");
  if (!verdict.next() || verdict.text(0) != "ok") throw Error("the file is damaged");
}

}  // namespace

Store::Row Store::Row::for_reply(std::string key, const Record& record) {
  return {std::move(key), record.fingerprint(), to_json(encode(record))};
}

Store::Row Store::Row::for_servers(std::string_view key_before, const Names& servers) {
  return for_reply(fmt::format("{}{}", servers_prefix, key_before), {.servers = servers});
}

Store::Store(const std::filesystem::path& file) : database_(private_file(file)) {
  if (const int64_t version = database_.integer("PRAGMA user_version"); version > format_version) {
    throw Error("its format, {}, is from a newer release", version);
  }
  check_undamaged(database_);
  database_.script(R"(
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 8388608;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA foreign_keys = ON;
  )");
  sqlite::Transaction transaction(database_);
  if (database_.integer("PRAGMA user_version") == 0) {
    database_.script(fmt::format("{} PRAGMA user_version = {};", schema, format_version));
  }
  transaction.commit();
}

void Store::add(std::span<const Row> rows, Time now) {
  sqlite::Transaction transaction(database_);
  for (const Row& row : rows) {
    database_.execute(
        "INSERT INTO replies VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET time = excluded.time, record = excluded.record",
        row.key, row.fingerprint, seconds(now), row.record);
  }
  transaction.commit();
}

void Store::add(const Question& question, std::string_view binding, Time now) {
  database_.execute("INSERT INTO questions VALUES (?, ?, ?, ?)", question.reference, binding,
                    seconds(now), to_json(encode(question)));
}

// A stored key that merely starts with `key` had turns that the frontend has since dropped. If the
// candidates would tell the model different things, there is no knowing whose chat this is.
size_t Store::find_reply(const Wanted& wanted, Time oldest, Found& found) {
  auto rows = database_.query(
      "SELECT fingerprint, record FROM replies WHERE key >= ?1 AND key < ?1 || ?2 AND +time >= ?3 "
      "ORDER BY key",
      wanted.key, past_any_key, seconds(oldest));
  size_t bytes = 0;
  while (rows.next()) {
    const auto [first, is_first] = found.fingerprints.try_emplace(wanted.index, rows.text(0));
    if (is_first) {
      bytes = rows.text(1).size();
      found.records.emplace(wanted.index, decode_record(parse_stored(rows.text(1))));
    } else if (first->second != rows.text(0)) {
      if (const auto record = found.records.extract(wanted.index)) {
        found.servers.merge(record.mapped().servers);
      }
      break;
    }
  }
  return bytes;
}

std::optional<Question> Store::find_question(const Wanted& wanted, Time now, Time oldest) {
  auto row = database_.query(
      "SELECT question, time FROM questions WHERE reference = ? AND binding = ? AND time >= ?",
      wanted.reference, wanted.key, seconds(oldest));
  if (!row.next()) return std::nullopt;
  Question question = decode_question(parse_stored(row.text(0)));
  if (question.calls.empty()) return std::nullopt;  // unreadable
  question.expired = row.integer(1) < seconds(now - approval::valid_for);
  auto runs =
      database_.query("SELECT position, result FROM runs WHERE reference = ?", wanted.reference);
  while (runs.next()) question.runs[runs.integer(0)] = stored_result(runs.text(1));
  return question;
}

void Store::find_servers(std::string_view key_before, Names& servers) {
  auto rows =
      database_.query("SELECT record FROM replies WHERE key >= ?1 || ?2 AND key < ?1 || ?2 || ?3",
                      servers_prefix, key_before, past_any_key);
  while (rows.next()) servers.merge(decode_record(parse_stored(rows.text(0))).servers);
}

void Store::find(std::span<const Wanted> wanted, Time now, Limits limits, Found& found) {
  const Time oldest = now - limits.age;
  size_t restored_bytes = 0;
  for (const Wanted& each : wanted) {
    if (restored_bytes > max_restored_bytes) break;
    if (each.reference.empty()) {
      restored_bytes += find_reply(each, oldest, found);
    } else if (auto question = find_question(each, now, oldest)) {
      found.questions.emplace(each.index, std::move(*question));
    }
    if (!found.records.contains(each.index) && !found.questions.contains(each.index)) {
      find_servers(each.key_before, found.servers);
    }
  }
}

bool Store::has_question(std::string_view reference) {
  return database_.integer("SELECT 1 FROM questions WHERE reference = ?", reference) != 0;
}

bool Store::claim(std::string_view reference, size_t position) {
  // The one write that must outlast a power cut, or the call could run twice.
  database_.script("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  const int64_t added = database_.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, NULL)",
                                          reference, static_cast<int64_t>(position));
  database_.script("PRAGMA synchronous = NORMAL");
  return added > 0;
}

void Store::set_result(std::string_view reference, size_t position,
                       const tools::ResultText& result) {
  database_.execute("UPDATE runs SET result = ? WHERE reference = ? AND position = ?",
                    to_json(encode(result)), reference, static_cast<int64_t>(position));
}

std::optional<tools::ResultText> Store::result(std::string_view reference, size_t position) {
  auto row = database_.query("SELECT result FROM runs WHERE reference = ? AND position = ?",
                             reference, static_cast<int64_t>(position));
  return row.next() ? stored_result(row.text(0)) : std::nullopt;
}

int64_t Store::used_bytes() {
  return (database_.integer("PRAGMA page_count") - database_.integer("PRAGMA freelist_count")) *
         database_.integer("PRAGMA page_size");
}

void Store::prune(Time now, Limits limits) {
  const int64_t oldest = seconds(now - limits.age);
  int64_t dropped = database_.execute("DELETE FROM replies WHERE time < ?", oldest) +
                    database_.execute("DELETE FROM questions WHERE time < ?", oldest);
  // A tenth at a time, so that a full store is not pruned at every write.
  while (used_bytes() > limits.bytes) {
    int64_t oldest_tenth = database_.execute(
        "DELETE FROM replies WHERE rowid IN (SELECT rowid FROM replies ORDER BY time "
        "LIMIT (SELECT count(*) / 10 + 1 FROM replies))");
    // Questions go with the replies of their time.
    oldest_tenth += database_.execute(
        "DELETE FROM questions WHERE time <= coalesce((SELECT min(time) - 1 FROM replies), "
        "(SELECT min(time) FROM questions))");
    if (oldest_tenth == 0) break;
    dropped += oldest_tenth;
  }
  if (dropped > 0) database_.script("PRAGMA incremental_vacuum");
}

void Store::wipe() {
  database_.script("DELETE FROM replies; DELETE FROM questions; VACUUM");
  if (database_.integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0) throw Error("the file is in use");
}

}  // namespace mcpd::loop
