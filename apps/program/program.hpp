// What all of Tessel's programs do alike: --help, --version, errors and exit statuses.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

namespace program {

/// The statuses with which a program ends.
enum ExitStatus : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// Lets `describe` add options and callbacks, parses the command line, which runs the callbacks,
/// and gives the exit status. A callback fails by throwing. The message of a `ptx::InvalidModule`
/// is printed as it is, and a `CLI::RuntimeError` gives only its status.
int run(const char* name, void (*describe)(CLI::App&), int argc, char** argv);

/// The bytes of a file. Throws, with its path and the cause, if it cannot be read or has more than
/// `most_bytes`. A pipe or a device may have no end, so its limit is at most 256 MiB.
std::string read_file(const std::filesystem::path& path, std::uint64_t most_bytes);

struct NewFile {
  std::filesystem::path path;
  /// Its bytes, one part after another.
  std::vector<std::string_view> parts;
};

/// The files keep their old bytes until all of the new ones are written. Throws like `read_file`.
void save_files(const std::vector<NewFile>& files);

}  // namespace program
