#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

// Every failure throws Error. A database is used by one thread at a time.
namespace mcpd::sqlite {

// The rows of one query. Only one `Rows` of the same SQL text may be alive at a time.
class Rows {
 public:
  bool next();
  int64_t integer(int column) const;
  double real(int column) const;
  // Valid until `next`. Empty for NULL.
  std::string_view text(int column) const;

 private:
  friend class Database;
  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };

  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}
  void bind(int position, int64_t value);
  void bind(int position, std::string_view value);

  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

class Database {
 public:
  // Creates the file if need be; ":memory:" names none.
  explicit Database(const std::string& path);

  // Runs several statements that take no parameters.
  void script(const std::string& sql);

  // The statement stays prepared, so `sql` should be a constant.
  template <class... Args>
  [[nodiscard]] Rows query(std::string_view sql, const Args&... args) {
    Rows rows(prepare(sql));
    [[maybe_unused]] int position = 0;
    (rows.bind(++position, args), ...);
    return rows;
  }

  // Returns how many rows changed.
  template <class... Args>
  int64_t execute(std::string_view sql, const Args&... args) {
    query(sql, args...).next();
    return changes();
  }

  // The first column of the first row, or 0.
  template <class... Args>
  int64_t integer(std::string_view sql, const Args&... args) {
    Rows rows = query(sql, args...);
    return rows.next() ? rows.integer(0) : 0;
  }

 private:
  friend class Transaction;
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepare(std::string_view sql);
  int64_t changes() const;

  std::unique_ptr<sqlite3, Close> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

// Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Database& database_;
};

}  // namespace mcpd::sqlite
