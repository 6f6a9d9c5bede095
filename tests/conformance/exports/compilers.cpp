#include "conformance/exports/compilers.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tessel::test {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

/// It holds an LLVM of its own, which must not meet the CPU device's.
void* hiprtc() {
  static void* const library = dlopen(TESSEL_SOURCE_DIR "/.cache/conda/lib/libhiprtc.so",
                                      RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  return library;
}

/// Gives whether it succeeded.
template <class... A>
bool call_hiprtc(const char* name, A... arguments) {
  return reinterpret_cast<int (*)(A...)>(dlsym(hiprtc(), name))(arguments...) == 0;
}

std::string take_from_hiprtc(const std::string& getter, void* program) {
  std::size_t size = 0;
  call_hiprtc((getter + "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  call_hiprtc(getter.c_str(), program, bytes.data());
  return bytes;
}

}  // namespace

bool has_nvcc() {
  static const bool is_there = std::system("command -v nvcc >/dev/null") == 0;
  return is_there;
}

std::string compile_cuda(const std::string& source) {
  std::string name = fs::temp_directory_path() / "tessel-nvcc-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  const fs::path folder = name;
  std::ofstream(folder / "kernel.cu") << source;
  const int status = std::system(
      fmt::format("cd '{}' && nvcc -arch=compute_90 -ptx kernel.cu 2>log", name).c_str());
  std::string output = contents_of(folder / (status == 0 ? "kernel.ptx" : "log"));
  fs::remove_all(folder);
  if (status != 0) throw std::runtime_error(output + source);
  return output;
}

bool has_hiprtc() { return hiprtc() != nullptr; }

std::string compile_hip(const std::string& source, const std::string& architecture) {
  void* program = nullptr;
  call_hiprtc("hiprtcCreateProgram", &program, source.c_str(), "kernel.hip", 0, nullptr, nullptr);
  const std::string target = "--offload-arch=" + architecture;
  std::array options = {target.c_str(), "-O3"};
  const bool is_done = call_hiprtc("hiprtcCompileProgram", program,
                                   static_cast<int>(options.size()), options.data());
  std::string output = take_from_hiprtc(is_done ? "hiprtcGetCode" : "hiprtcGetProgramLog", program);
  call_hiprtc("hiprtcDestroyProgram", &program);
  if (!is_done) throw std::runtime_error(output);
  return output;
}

}  // namespace tessel::test
