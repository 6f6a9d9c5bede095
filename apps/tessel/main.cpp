#include "commands.hpp"

namespace {

void describe(CLI::App& app) {
  app.description("Tessel's command line.");
  commands::add_cache(app);
  commands::add_devices(app);
  commands::add_emit(app);
  commands::add_msl(app);
  commands::add_ptx_run(commands::add_ptx(app));
  // Unlike require_subcommand(1), this lets a misspelt command be named in the error.
  app.require_subcommand(0, 1);
  app.callback([&app] {
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  });
}

}  // namespace

int main(int argc, char** argv) { return program::run("tessel", describe, argc, argv); }
