#include "runtime/storage/kernel_store.hpp"

#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/storage/database.hpp"
#include "runtime/storage/folder.hpp"
#include "support/failure.hpp"
#include "support/settings.hpp"

namespace tessel::storage {
namespace {

using namespace std::chrono_literals;

constexpr Format format = {.file_name = "kernels.sqlite",
                           .application = 0x54534c4b,  // "TSLK"
                           .version = 1,
                           .table = "kernels",
                           .schema =
                               "CREATE TABLE kernels (key TEXT PRIMARY KEY, used INTEGER NOT NULL, "
                               "checksum INTEGER NOT NULL, code BLOB NOT NULL)",
                           .is_precious = false,
                           .holds_code = true,
                           .most_bytes = 0,
                           .reading_patience = 100ms,
                           .writing_patience = 2s};

constexpr std::uint64_t default_mebibytes = 256;
/// A use is noted only this many seconds after the last, so most warm processes write nothing.
constexpr std::int64_t use_resolution = 3600;

std::atomic<std::uint64_t> found_count = 0;
std::atomic<std::uint64_t> missed_count = 0;

std::int64_t now() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

std::int64_t checksum_of(std::string_view key, std::string_view code) {
  return static_cast<std::int64_t>(
      XXH3_64bits_withSeed(code.data(), code.size(), XXH3_64bits(key.data(), key.size())));
}

struct Change {
  KernelStore store;
  std::string key;
  /// Nothing if the kernel has only been used.
  std::optional<std::string> code;
};

std::string_view consequence_of(Fault fault) {
  switch (fault) {
    case Fault::unavailable: return "new kernels are not kept";
    case Fault::exposed:
      return "no kernel is loaded from there, until it is yours alone or TESSEL_CACHE_DIR names "
             "another folder";
    case Fault::newer: return "kernels are compiled anew, until `tessel cache clear --kernels`";
    default: return "kernels are compiled anew";
  }
}

/// A damaged file makes way for a new one. Any other stays.
void recover(const KernelStore& store, const Unusable& trouble) {
  if (trouble.fault == Fault::damaged) remove_file(store.folder, format);
  if (trouble.fault != Fault::busy) trouble.warn(store.file(), consequence_of(trouble.fault));
}

void trim(const Database& database, std::uint64_t most_bytes) {
  const auto bytes = [&] {
    const std::int64_t pages =
        database.integer("PRAGMA page_count") - database.integer("PRAGMA freelist_count");
    return static_cast<std::uint64_t>(pages * database.integer("PRAGMA page_size"));
  };
  while (bytes() > most_bytes) {
    const std::int64_t count = database.integer("SELECT count(*) FROM kernels");
    if (count == 0) return;
    database.run(
        "DELETE FROM kernels WHERE rowid IN "
        "(SELECT rowid FROM kernels ORDER BY used, rowid LIMIT ?)",
        {count / 8 + 1});
  }
}

/// All are for one store.
void write(std::span<const Change> changes) {
  const KernelStore& store = changes.front().store;
  try {
    const Database database = Database::for_writing(store.folder, format);
    for (const auto& [same, key, code] : changes) {
      if (code) {
        database.run("INSERT OR REPLACE INTO kernels VALUES (?, ?, ?, ?)",
                     {key, now(), checksum_of(key, *code), Blob{*code}});
      } else {
        database.run("UPDATE kernels SET used = ? WHERE key = ?", {now(), key});
      }
    }
    trim(database, store.most_bytes);
    database.commit();
  } catch (const Unusable& trouble) {
    recover(store, trouble);
  } catch (const std::bad_alloc&) {
    // They are compiled again.
    return;
  }
}

/// Writes changes in batches, on a thread that lives only while there are some.
class Writer {
 public:
  /// Null in the child of a fork, which has the parent's locks but not its thread.
  static Writer* get() {
    // Never destroyed: a static object's destructor may launch.
    static auto* const writer = new Writer;
    return writer->process_ == getpid() ? writer : nullptr;
  }

  void add(Change change) {
    std::unique_lock lock(mutex_);
    pending_.push_back(std::move(change));
    if (std::exchange(is_running_, true)) return;
    if (is_exiting_) return drain(lock);
    try {
      std::thread([this] { run(); }).detach();
    } catch (const std::system_error&) {
      drain(lock);
    }
  }

  void flush(bool is_exiting) {
    std::unique_lock lock(mutex_);
    is_exiting_ |= is_exiting;
    ++waiters_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !is_running_; });
    --waiters_;
  }

 private:
  Writer() {
    std::atexit([] {
      if (Writer* writer = get()) writer->flush(true);
    });
  }

  void run() {
    // The launch that compiled the kernel keeps every core, and later kernels join the batch.
    constexpr auto delay = 200ms;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, delay, [&] { return waiters_ > 0; });
    drain(lock);
  }

  void drain(std::unique_lock<std::mutex>& lock) {
    while (!pending_.empty()) {
      const std::vector<Change> batch = std::exchange(pending_, {});
      lock.unlock();
      for (auto first = batch.begin(); first != batch.end();) {
        const auto end = std::find_if(first, batch.end(), [&](const Change& change) {
          return change.store.folder != first->store.folder;
        });
        write({first, end});
        first = end;
      }
      lock.lock();
    }
    is_running_ = false;
    changed_.notify_all();
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Change> pending_;
  unsigned waiters_ = 0;
  bool is_running_ = false;
  bool is_exiting_ = false;
};

void queue(Change change) {
  if (Writer* writer = Writer::get()) writer->add(std::move(change));
}

std::optional<std::string> read(const KernelStore& store, const std::string& key) {
  const std::optional<Database> database = Database::for_reading(store.folder, format);
  if (!database) return std::nullopt;
  Rows rows = database->query("SELECT used, checksum, code FROM kernels WHERE key = ?", {key});
  if (!rows.next()) return std::nullopt;
  if (rows.integer(1) != checksum_of(key, rows.bytes(2))) {
    // The other kernels may be sound, so the file stays.
    Unusable(Fault::damaged, fmt::format("a kernel in {} is damaged", store.file().string()))
        .warn(store.file(), "it is compiled anew");
    return std::nullopt;
  }
  if (rows.integer(0) < now() - use_resolution) queue({store, key, std::nullopt});
  return std::string(rows.bytes(2));
}

}  // namespace

std::optional<KernelStore> KernelStore::from_settings() {
  std::optional<std::filesystem::path> folder = cache_folder();
  if (!folder) return std::nullopt;
  const std::uint64_t mebibytes = whole_setting("TESSEL_CACHE_MIB").value_or(default_mebibytes);
  return KernelStore{std::move(*folder), std::min(mebibytes, UINT64_MAX >> 20) << 20};
}

std::optional<std::string> KernelStore::find(const std::string& key) const {
  std::optional<std::string> code;
  try {
    code = read(*this, key);
  } catch (const Unusable& trouble) {
    recover(*this, trouble);
  }
  ++(code ? found_count : missed_count);
  return code;
}

void KernelStore::keep(std::string key, std::string code) const {
  // One that fills the file would drive all the others out.
  if (code.size() <= most_bytes / 2) queue({*this, std::move(key), std::move(code)});
}

std::filesystem::path KernelStore::file() const { return folder / format.file_name; }

std::uint64_t KernelStore::count() const {
  const std::optional<Database> database = Database::for_reading(folder, format);
  return database ? static_cast<std::uint64_t>(database->integer("SELECT count(*) FROM kernels"))
                  : 0;
}

void KernelStore::clear() const {
  flush_kernels();
  empty(folder, format);
}

void flush_kernels() {
  if (Writer* writer = Writer::get()) writer->flush(false);
}

Lookups kernel_lookups() { return {found_count, missed_count}; }

}  // namespace tessel::storage
