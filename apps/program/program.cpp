#include "program.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <system_error>

#include <tessel/ptx/source.hpp>

namespace program {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t most_streamed_bytes = std::uint64_t{256} << 20;

void write_to(const fs::path& path, const NewFile& contents) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"),
                                                             std::fclose);
  const auto write = [&](std::string_view part) {
    return part.empty() || std::fwrite(part.data(), part.size(), 1, file.get()) == 1;
  };
  if (!file || !std::ranges::all_of(contents.parts, write) || std::fflush(file.get()) != 0 ||
      (fs::is_regular_file(path) && fsync(fileno(file.get())) != 0)) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + contents.path.string());
  }
}

}  // namespace

int run(const char* name, void (*describe)(CLI::App&), int argc, char** argv) {
  CLI::App app("", name);
  try {
    app.set_version_flag("--version", std::string(name) + " " TESSEL_VERSION);
    app.failure_message([name](const CLI::App* /*app*/, const CLI::Error& error) {
      return std::string(name) + ": error: " + error.what() + "\nRun with --help for the usage.\n";
    });
    describe(app);
    app.parse(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::runtime_error("cannot write to standard output");
    }
    return done;
  } catch (const tessel::ptx::InvalidModule& error) {
    std::cerr << error.what() << '\n';
    return failed;
  } catch (const CLI::RuntimeError& error) {
    return error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : wrong_usage;
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": error: there is not enough memory for this input\n";
    return failed;
  } catch (const std::exception& error) {
    std::cerr << name << ": error: " << error.what() << '\n';
    return failed;
  }
}

std::string read_file(const std::filesystem::path& path, std::uint64_t most_bytes) try {
  const bool is_regular = fs::is_regular_file(path);
  const bool has_lower_limit = !is_regular && most_bytes > most_streamed_bytes;
  const auto check_size = [&](std::uint64_t size) {
    const std::uint64_t most = has_lower_limit ? most_streamed_bytes : most_bytes;
    if (size <= most) return;
    throw std::runtime_error("cannot read " + path.string() + ": it exceeds the limit of " +
                             std::to_string(most) + " bytes" +
                             (has_lower_limit ? " for a pipe or a device; save it to a file" : ""));
  };
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  const std::uint64_t expected = is_regular ? fs::file_size(path) : 0;
  check_size(expected);
  bytes.reserve(expected);
  std::array<char, 65536> chunk;
  while (file.read(chunk.data(), chunk.size()) || file.gcount() > 0) {
    const auto count = static_cast<std::size_t>(file.gcount());
    check_size(bytes.size() + count);
    bytes.append(chunk.data(), count);
  }
  if (!file.eof()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  return bytes;
} catch (const std::bad_alloc&) {
  throw std::system_error(ENOMEM, std::generic_category(), "cannot read " + path.string());
}

void save_files(const std::vector<NewFile>& files) {
  std::vector<std::pair<fs::path, fs::path>> moves;
  try {
    for (const NewFile& file : files) {
      const fs::file_status status = fs::status(file.path);
      // A device or a pipe cannot be replaced, and a folder is refused here.
      if (fs::exists(status) && !fs::is_regular_file(status)) {
        write_to(file.path, file);
        continue;
      }
      const fs::path target = fs::weakly_canonical(file.path);
      moves.emplace_back(fs::path(target).replace_filename(".tessel-" + std::to_string(getpid()) +
                                                           "-" + std::to_string(moves.size())),
                         target);
      write_to(moves.back().first, file);
      if (fs::exists(status)) fs::permissions(moves.back().first, status.permissions());
    }
    for (const auto& [from, to] : moves) fs::rename(from, to);
  } catch (const std::exception&) {
    std::error_code ignored;
    for (const auto& move : moves) fs::remove(move.first, ignored);
    throw;
  }
}

}  // namespace program
