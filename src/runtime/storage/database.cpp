#include "runtime/storage/database.hpp"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "runtime/storage/folder.hpp"
#include "support/failure.hpp"

namespace tessel::storage {
namespace {

namespace fs = std::filesystem;

int bind(sqlite3_stmt* statement, int place, const Value& value) {
  // SQLite takes a null pointer for NULL, even with no bytes.
  const auto first = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, place, *whole);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return sqlite3_bind_double(statement, place, *real);
  }
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_text64(statement, place, first(*text), text->size(), SQLITE_TRANSIENT,
                               SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&value)) {
    return sqlite3_bind_blob64(statement, place, first(blob->bytes), blob->bytes.size(),
                               SQLITE_TRANSIENT);
  }
  return sqlite3_bind_null(statement, place);
}

/// The folder is its owner's alone, since programs run the machine code in it.
void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories((folder / "").parent_path().parent_path(), error);
  if (!error && mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    error.assign(errno, std::generic_category());
  }
  if (!error) return;
  throw Unusable(Fault::unavailable,
                 fmt::format("cannot make {}: {}", folder.string(), error.message()));
}

bool is_there(const fs::path& file) {
  std::error_code error;
  const bool found = fs::exists(file, error);
  if (!error) return found;
  throw Unusable(Fault::unavailable,
                 fmt::format("cannot use {}: {}", file.string(), error.message()));
}

class HeldSignal {
 public:
  explicit HeldSignal(int number) {
    sigemptyset(&held_);
    sigaddset(&held_, number);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  ~HeldSignal() {
    constexpr timespec no_time{};
    sigtimedwait(&held_, nullptr, &no_time);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  HeldSignal(const HeldSignal&) = delete;
  HeldSignal& operator=(const HeldSignal&) = delete;

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// Root is trusted, so that an image can bring its kernels along.
void require_private(const fs::path& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) return;
  if (facts.st_uid != geteuid() && facts.st_uid != 0) {
    throw Unusable(Fault::exposed, fmt::format("{} belongs to another user", path.string()));
  }
  if ((facts.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Unusable(Fault::exposed, fmt::format("other users may write to {}", path.string()));
  }
}

}  // namespace

void Unusable::warn(const fs::path& file, std::string_view consequence) const {
  warn_once(fmt::format("{} {}", static_cast<int>(fault), file.string()),
            fmt::format("{}; {}", what(), consequence));
}

Rows::Rows(const Database& database, const char* statement, std::initializer_list<Value> values)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* made = nullptr;
  database.require(sqlite3_prepare_v2(database.connection_.get(), statement, -1, &made, nullptr));
  statement_.reset(made);
  int place = 0;
  for (const Value& value : values) database.require(bind(made, ++place, value));
}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.require(status);
  return status == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<double> Rows::real(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_double(statement_.get(), column);
}

std::string_view Rows::bytes(int column) const {
  const auto* first = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {first, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const fs::path& folder, const Format& format, int flags,
                   std::chrono::milliseconds patience)
    : file_(folder / format.file_name),
      size_signal_held_(std::make_shared<HeldSignal>(SIGXFSZ)),
      connection_(nullptr, sqlite3_close) {
  if (format.holds_code) {
    require_private(folder);
    require_private(file_);
  }
  sqlite3* made = nullptr;
  const int status = sqlite3_open_v2(file_.c_str(), &made, flags, nullptr);
  connection_.reset(made);
  require(status);
  sqlite3_busy_timeout(made, static_cast<int>(patience.count()));
}

std::optional<Database> Database::for_reading(const fs::path& folder, const Format& format) {
  if (!is_there(folder / format.file_name)) return std::nullopt;
  // SQLite may have to undo a change that was cut short. It opens a protected file read-only.
  Database database(folder, format, SQLITE_OPEN_READWRITE, format.reading_patience);
  database.run("BEGIN");
  if (!database.has(format)) return std::nullopt;
  return database;
}

Database Database::for_writing(const fs::path& folder, const Format& format) {
  make_folder(folder);
  Database database(folder, format, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                    format.writing_patience);
  if (!format.is_precious) database.run("PRAGMA synchronous = OFF");
  if (database.integer("PRAGMA page_count") == 0) {
    chmod(database.file_.c_str(), S_IRUSR | S_IWUSR);
    // A file shrinks when rows go. This can be chosen only before its first transaction.
    database.run("PRAGMA auto_vacuum = FULL");
  }
  if (format.most_bytes != 0) {
    const auto page = static_cast<std::uint64_t>(database.integer("PRAGMA page_size"));
    database.run(fmt::format("PRAGMA max_page_count = {}", format.most_bytes / page).c_str());
  }
  database.run("BEGIN IMMEDIATE");
  if (!database.has(format)) {
    database.run(fmt::format("PRAGMA application_id = {}", format.application).c_str());
    database.run(fmt::format("PRAGMA user_version = {}", format.version).c_str());
    database.run(format.schema);
  } else if (format.is_precious) {
    database.verify();
  }
  return database;
}

bool Database::has(const Format& format) const {
  const std::int64_t application = integer("PRAGMA application_id");
  const std::int64_t version = integer("PRAGMA user_version");
  if (application == 0 && version == 0 && integer("SELECT count(*) FROM sqlite_master") == 0) {
    return false;
  }
  if (application != format.application) {
    throw Unusable(Fault::foreign, fmt::format("{} belongs to another program", file_.string()));
  }
  if (version < 1) report_damage("it has no format version");
  if (version > format.version) {
    throw Unusable(Fault::newer,
                   fmt::format("{} has format version {}, from a newer Tessel than this one, which "
                               "reads up to version {}",
                               file_.string(), version, format.version));
  }
  return true;
}

void Database::run(const char* statement, std::initializer_list<Value> values) const {
  query(statement, values).next();
}

std::int64_t Database::integer(const char* statement) const {
  Rows rows = query(statement);
  return rows.next() ? rows.integer(0) : 0;
}

void Database::verify() const {
  Rows rows = query("PRAGMA integrity_check(1)");
  if (!rows.next() || rows.bytes(0) != "ok") report_damage("it fails SQLite's integrity check");
}

void Database::require(int status) const {
  if (status == SQLITE_OK) return;
  const char* what = sqlite3_errmsg(connection_.get());
  // The statements are fixed, so a plain error means that a table is not as it was made.
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR) {
    report_damage(what);
  }
  throw Unusable(status == SQLITE_BUSY ? Fault::busy : Fault::unavailable,
                 fmt::format("cannot use {}: {}", file_.string(), what));
}

void Database::report_damage(std::string_view what) const {
  throw Unusable(Fault::damaged, fmt::format("{} is damaged ({})", file_.string(), what));
}

void empty(const fs::path& folder, const Format& format) {
  if (!is_there(folder / format.file_name)) return;
  try {
    const Database database = Database::for_writing(folder, format);
    database.run(fmt::format("DELETE FROM {}", format.table).c_str());
    database.commit();
  } catch (const Unusable& trouble) {
    // Removing the file needs no room for a journal, and no knowledge of its format.
    const bool may_go =
        trouble.fault == Fault::damaged || (!format.is_precious && trouble.fault != Fault::foreign);
    if (!may_go || !remove_file(folder, format)) throw;
  }
}

bool remove_file(const fs::path& folder, const Format& format) {
  std::error_code error;
  fs::remove((folder / format.file_name) += "-journal", error);
  fs::remove(folder / format.file_name, error);
  return !error;
}

}  // namespace tessel::storage
