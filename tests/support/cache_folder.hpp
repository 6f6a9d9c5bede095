// A cache folder of a test's own.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "runtime/storage/kernel_store.hpp"
#include "support/setting.hpp"

namespace tessel::test {

class CacheFolder {
 public:
  CacheFolder() = default;
  ~CacheFolder() {
    storage::flush_kernels();
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::filesystem::path path = [] {
    std::string name = std::filesystem::temp_directory_path() / "tessel-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    return name;
  }();

 private:
  Setting folder_{"TESSEL_CACHE_DIR", path.c_str()};
  Setting state_{"TESSEL_CACHE", "on"};
};

}  // namespace tessel::test
