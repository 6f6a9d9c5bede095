#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "fuzz/targets.hpp"

namespace tessel::fuzz {

std::vector<std::string> files_in(std::string_view folder, std::string_view extension) {
  namespace fs = std::filesystem;
  const fs::directory_iterator listing(fs::path(TESSEL_SOURCE_DIR) / "tests" / folder);
  std::vector<std::string> files;
  for (const fs::path& path : std::set<fs::path>(begin(listing), end(listing))) {
    if (path.extension() != extension) continue;
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    files.push_back(bytes.str());
  }
  return files;
}

}  // namespace tessel::fuzz
