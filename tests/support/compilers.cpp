#include "support/compilers.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tessel::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* hiprtc = TESSEL_SOURCE_DIR "/.cache/conda/lib/libhiprtc.so";

/// The command turns kernel.cu into a file named output.
std::string compile(const std::string& command, const std::string& source) {
  std::string name = fs::temp_directory_path() / "tessel-export-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  const fs::path folder = name;
  std::ofstream(folder / "kernel.cu") << source;
  const int status = std::system(fmt::format("cd '{}' && {} 2>log", name, command).c_str());
  std::ostringstream output;
  output << std::ifstream(folder / (status == 0 ? "output" : "log")).rdbuf();
  fs::remove_all(folder);
  if (status != 0) throw std::runtime_error(output.str());
  return output.str();
}

}  // namespace

bool has_nvcc() {
  static const bool is_there = std::system("command -v nvcc >/dev/null") == 0;
  return is_there;
}

std::string compile_cuda(const std::string& source, const std::string& options) {
  return compile("nvcc " + options + " -ptx kernel.cu -o output", source);
}

bool has_hiprtc() { return fs::exists(hiprtc); }

std::string compile_hip(const std::string& source, const std::string& architecture) {
  return compile(fmt::format("python3 '{}/tests/support/hiprtc.py' '{}' {} kernel.cu output",
                             TESSEL_SOURCE_DIR, hiprtc, architecture),
                 source);
}

}  // namespace tessel::test
