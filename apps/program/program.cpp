#include "program.hpp"

#include <cstdio>
#include <iostream>

namespace program {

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
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : wrong_usage;
  } catch (const std::exception& error) {
    std::cerr << name << ": error: " << error.what() << '\n';
    return failed;
  }
}

}  // namespace program
