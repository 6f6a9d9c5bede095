// `tessel`, where the library has the CPU device. Loading LLVM takes 25 ms and 50 MB, so this
// program does without: it reads PTX and Metal itself, and hands any other command to
// `tessel-full`.
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <set>
#include <system_error>

#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace std::string_view_literals;
  if (argc > 2 && argv[1] == "ptx"sv &&
      std::set{"check"sv, "fmt"sv, "info"sv, "ast"sv}.contains(argv[2])) {
    return program::run("tessel", [](CLI::App& app) { commands::add_ptx(app); }, argc, argv);
  }
  if (argc > 1 && argv[1] == "msl"sv) return program::run("tessel", commands::add_msl, argc, argv);
  std::error_code ignored;
  const auto full =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("tessel-full");
  execv(full.c_str(), argv);
  const int cause = errno;
  std::cerr << "tessel: error: cannot run " << full.string()
            << ", which belongs beside this program: " << std::generic_category().message(cause)
            << '\n';
  return program::failed;
}
