#include "stand_in/engine/clang.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <regex>
#include <set>
#include <sstream>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr const char* include_folder = TESSEL_SOURCE_DIR "/tests/stand_in/include";
constexpr const char* cache_folder = TESSEL_STAND_IN_CACHE;

std::string contents_of(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

fs::path cached(const std::string& key, std::string_view extension) {
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return fs::path(cache_folder) /
         fmt::format("{:016x}{:016x}.{}", hash.high64, hash.low64, extension);
}

/// A file that no other thread or process uses.
struct Temporary {
  Temporary() { fs::create_directories(cache_folder); }
  Temporary(const Temporary&) = delete;
  ~Temporary() { unlink(path.c_str()); }

  static inline std::atomic<int> count;
  const fs::path path = fs::path(cache_folder) / fmt::format("{}-{}.tmp", getpid(), count++);
};

struct Outcome {
  bool succeeded;
  std::string output;
};

Outcome run_clang(Arguments arguments, const std::string& input) {
  const Temporary source;
  const Temporary log;
  std::ofstream(source.path, std::ios::binary) << input;
  arguments.insert(arguments.begin(), "clang++-19");
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, source.path.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.path.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return {false, "cannot run clang++-19"};
  int status = -1;
  waitpid(child, &status, 0);
  return {status == 0, contents_of(log.path)};
}

const Outcome& version() {
  static const Outcome outcome = run_clang({"--version"}, "");
  return outcome;
}

/// Compiles `input` unless `result` is there. It appears whole or not at all.
void make(const fs::path& result, Arguments arguments, const std::string& input) {
  if (fs::exists(result)) return;
  const Temporary output;
  arguments.insert(arguments.end(), {"-", "-o", output.path});
  const Outcome outcome = run_clang(std::move(arguments), input);
  if (outcome.succeeded) return fs::rename(output.path, result);
  // An error in a template of the library is followed by a note with the shader's line.
  static const std::regex place(R"(<stdin>:(\d+):\d+: (fatal error|error|note))");
  std::smatch match;
  const int line = std::regex_search(outcome.output, match, place) ? std::stoi(match[1]) : 0;
  throw Finding(Finding::Kind::compile, line, outcome.output);
}

Arguments flags_of(Language language) {
  std::string words =
      "-cc1 -triple x86_64-pc-linux-gnu -nostdsysteminc -nobuiltininc -fdeclspec "
      "-fgnuc-version=4.2.1 "
      "-O0 -disable-O0-optnone -debug-info-kind=line-tables-only -ftrivial-auto-var-init=pattern "
      "-ffp-contract=off -ffloat16-excess-precision=none -ferror-limit 4 -Wno-everything "
      "-Werror=unknown-attributes -Werror=unknown-pragmas -Werror=return-type "
      "-Werror=c++11-narrowing -Werror=vla -Werror=c++20-extensions ";
  switch (language) {
    case Language::metal:
      words +=
          "-x clcpp -cl-std=clc++2021 -ffake-address-space-map "
          "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64";
      break;
    case Language::hip_32: words += "-x c++ -std=c++17 -D__GFX11__"; break;
    case Language::hip_64: words += "-x c++ -std=c++17 -D__GFX9__"; break;
  }
  std::istringstream stream(words);
  Arguments flags(std::istream_iterator<std::string>(stream), {});
  flags.insert(flags.end(), {"-isystem", include_folder});
  return flags;
}

/// The library of a language, precompiled. Its name stands for all that a shader depends on.
fs::path library_of(Language language) {
  static std::mutex mutex;
  static std::map<Language, fs::path> libraries;
  const std::scoped_lock lock(mutex);
  if (const auto known = libraries.find(language); known != libraries.end()) return known->second;

  Arguments flags = flags_of(language);
  std::string key = version().output;
  for (const std::string& flag : flags) key += flag;
  for (const fs::path& path :
       std::set<fs::path>(fs::recursive_directory_iterator(include_folder), {}))
    if (fs::is_regular_file(path)) key += contents_of(path);
  const fs::path library = cached(key, "pch");
  flags.insert(flags.end(), {"-emit-pch", "-fno-pch-timestamp", "-fpch-instantiate-templates"});
  make(
      library, flags,
      language == Language::metal ? "#include <metal_stdlib>\n" : "#include <hip/hip_runtime.h>\n");
  return libraries[language] = library;
}

}  // namespace

bool has_compiler() { return version().succeeded; }

std::string bitcode_of(Language language, const std::string& source) {
  if (!has_compiler()) throw std::logic_error("there is no clang++-19; skip unless has_compiler()");
  const fs::path library = library_of(language);
  const fs::path bitcode = cached(library.string() + source, "bc");
  Arguments flags = flags_of(language);
  flags.insert(flags.end(), {"-emit-llvm-bc", "-disable-llvm-passes", "-disable-llvm-verifier",
                             "-disable-free", "-include-pch", library, "-fno-validate-pch"});
  make(bitcode, std::move(flags), source);
  return contents_of(bitcode);
}

}  // namespace tessel::stand_in
