#pragma once

#include <chrono>
#include <filesystem>

#include "base/sqlite.h"
#include "proxy/loop/recall.h"

namespace mcpd::loop {

// Conversations in one SQLite database. It blocks, and every failure throws Error.
class Store {
 public:
  using Time = std::chrono::sys_seconds;

  struct Limits {
    std::chrono::seconds age;
    int64_t bytes;
  };

  // A reply's record, ready to be written.
  struct Row {
    std::string key;
    std::string fingerprint;
    std::string record;

    static Row for_reply(std::string key, const Record& record);
    // Notes which servers a turn called, for when its reply comes back changed.
    static Row for_servers(std::string_view key_before, const Names& servers);
  };

  // An empty path means RAM. Writes nothing to a file that is damaged or of a newer format.
  explicit Store(const std::filesystem::path& file);

  void add(std::span<const Row> rows, Time now);
  void add(const Question& question, std::string_view binding, Time now);
  // Adds to `found`, and takes out of it the replies that this store makes ambiguous.
  void find(std::span<const Wanted> wanted, Time now, Limits limits, Found& found);

  bool has_question(std::string_view reference);
  // Records, durably, that a call of a question is about to start. False if it started before.
  bool claim(std::string_view reference, size_t position);
  void set_result(std::string_view reference, size_t position, const tools::ResultText& result);
  std::optional<tools::ResultText> result(std::string_view reference, size_t position);

  // Drops what is too old, then the oldest until the rest fits.
  void prune(Time now, Limits limits);
  // Leaves no trace of the content in the files.
  void wipe();

 private:
  // Returns how many bytes it has read.
  size_t find_reply(const Wanted& wanted, Time oldest, Found& found);
  std::optional<Question> find_question(const Wanted& wanted, Time now, Time oldest);
  void find_servers(std::string_view key_before, Names& servers);
  int64_t used_bytes();

  sqlite::Database database_;
};

}  // namespace mcpd::loop
