// The subcommands of `tessel`. Each has a file of its own, and a line in main.cpp.
#pragma once

#include "program.hpp"

namespace commands {

/// `tessel devices [--json]`
void add_devices(CLI::App& app);

}  // namespace commands
