// An SQLite file of Tessel's. It is open for one transaction, so no process holds on to a file that
// another has cleared or removed.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <tessel/support/error.hpp>

struct sqlite3;
struct sqlite3_stmt;

namespace tessel::storage {

enum class Fault : std::uint8_t { unavailable, busy, exposed, damaged, newer, foreign };

/// Why a file cannot be used. The message names it.
class Unusable : public Error {
 public:
  Unusable(Fault cause, const std::string& text) : Error(text), fault(cause) {}

  /// Says this and what comes of it, once in a process for each file and fault.
  void warn(const std::filesystem::path& file, std::string_view consequence) const;

  Fault fault;
};

struct Format {
  const char* file_name;
  /// These two stand in SQLite's header, as `application_id` and `user_version`.
  std::int32_t application;
  std::int32_t version;
  const char* table;
  const char* schema;
  /// Whether a change has to survive a loss of power.
  bool is_precious;
  /// Whether programs run what it holds. It is refused if another user could have written that.
  bool holds_code;
  /// A change that would take the file past this size is refused. 0 for no limit.
  std::uint64_t most_bytes;
  /// How long to wait for another process's lock.
  std::chrono::milliseconds reading_patience;
  std::chrono::milliseconds writing_patience;
};

struct Blob {
  std::string_view bytes;
};

using Value = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob>;

class Database;

/// The rows of a statement. What a row gives lasts until the next.
class Rows {
 public:
  Rows(const Database& database, const char* statement, std::initializer_list<Value> values);

  bool next();
  std::int64_t integer(int column) const;
  std::optional<double> real(int column) const;
  /// Of a text or a blob.
  std::string_view bytes(int column) const;

 private:
  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// Everything throws Unusable. What has not been committed is undone.
class Database {
 public:
  /// Nothing if there is no file yet.
  static std::optional<Database> for_reading(const std::filesystem::path& folder,
                                             const Format& format);
  /// Makes the folder and the file, if it must.
  static Database for_writing(const std::filesystem::path& folder, const Format& format);

  Rows query(const char* statement, std::initializer_list<Value> values = {}) const {
    return {*this, statement, values};
  }
  void run(const char* statement, std::initializer_list<Value> values = {}) const;
  /// The first column of the first row.
  std::int64_t integer(const char* statement) const;
  /// Reads the whole file, in search of damage.
  void verify() const;
  void commit() const { run("COMMIT"); }
  [[noreturn]] void report_damage(std::string_view what) const;

 private:
  friend class Rows;

  Database(const std::filesystem::path& folder, const Format& format, int flags,
           std::chrono::milliseconds patience);
  /// False for an empty file.
  bool has(const Format& format) const;
  void require(int status) const;

  std::filesystem::path file_;
  /// While it lives, a write past `ulimit -f` fails, and does not end the process.
  std::shared_ptr<const void> size_signal_held_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

/// Deletes all rows. Throws Unusable.
void empty(const std::filesystem::path& folder, const Format& format);
/// Whether it is gone.
bool remove_file(const std::filesystem::path& folder, const Format& format);

}  // namespace tessel::storage
