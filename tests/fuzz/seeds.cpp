#include <filesystem>
#include <set>

#include "fuzz/targets.hpp"
#include "support/files.hpp"

namespace tessel::fuzz {

std::vector<std::string> files_in(std::string_view folder, std::string_view extension) {
  namespace fs = std::filesystem;
  const fs::directory_iterator listing(fs::path(TESSEL_SOURCE_DIR) / "tests" / folder);
  std::vector<std::string> files;
  for (const fs::path& path : std::set<fs::path>(begin(listing), end(listing))) {
    if (path.extension() == extension) files.push_back(test::contents_of(path));
  }
  return files;
}

}  // namespace tessel::fuzz
