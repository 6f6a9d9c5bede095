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

/// The bytes of a file. Throws, with its path and the cause, if it cannot be read.
std::string read_file(const std::filesystem::path& path);

}  // namespace program
