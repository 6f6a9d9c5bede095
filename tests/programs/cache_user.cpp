// A program that compiles kernels and checks them, on a disk that may fail.
//   tessel-cache-user FIRST COUNT [read-only | full WRITE | killed WRITE]
// It prints how many kernels were found in the cache. WRITE counts SQLite's writes from 1.
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>

#include <tessel/tessel.hpp>

#include "runtime/storage/kernel_store.hpp"

namespace {

using namespace tessel;

std::string fault;
int writes_left = 0;

int open_read_only(const char* path, int flags, int mode) {
  if ((flags & O_ACCMODE) == O_RDONLY) return open(path, flags, mode);
  errno = EROFS;
  return -1;
}

ssize_t write_until_fault(int file, const void* bytes, std::size_t count, off_t place) {
  if (--writes_left > 0) return pwrite(file, bytes, count, place);
  if (fault == "killed" && pwrite(file, bytes, count / 2, place) >= 0) std::raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

template <class Function>
bool replace_call(const char* name, Function* function) {
  sqlite3_vfs* files = sqlite3_vfs_find(nullptr);
  const auto erased = reinterpret_cast<sqlite3_syscall_ptr>(function);
  return files->xSetSystemCall(files, name, erased) == SQLITE_OK;
}

void multiply(Slice<int> values, int factor) { values[global_id()] *= factor; }

}  // namespace

int main(int argc, char** argv) {
  fault = argc > 3 ? argv[3] : "";
  if (fault == "read-only" && !replace_call("open", open_read_only)) return 2;
  if (argc > 4) {
    writes_left = std::stoi(argv[4]);
    if (!replace_call("pwrite64", write_until_fault)) return 2;
  }
  const Device device = Device::open();
  const int first = std::stoi(argv[1]);
  for (int factor = first; factor < first + std::stoi(argv[2]); ++factor) {
    const Buffer<int> values = device.upload({1, 2});
    device.launch(multiply, Grid::cover(2), values, factor);
    if (values.read() != std::vector{factor, 2 * factor}) return 1;
  }
  std::printf("%d", static_cast<int>(storage::kernel_lookups().found));
}
