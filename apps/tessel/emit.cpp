// `tessel emit`: the code of a kernel of the library.
#include <iomanip>
#include <iostream>
#include <limits>
#include <map>

#include <tessel/kernels/catalog.hpp>

#include "commands.hpp"

namespace commands {
namespace {

using tessel::Isa;
using tessel::Target;

constexpr unsigned oldest_capability = 75;

struct Options {
  std::string kernel;
  std::string target = "ir";
  std::string isa = "avx512";
  unsigned capability = 90;
  unsigned warp_size = 64;
};

std::map<std::string, Isa> instruction_sets() {
  return {{"avx2", Isa::avx2}, {"avx512", Isa::avx512}, {"neon", Isa::neon}};
}

std::map<std::string, Target> targets(const Options& options) {
  const Isa isa = instruction_sets().at(options.isa);
  return {{"ir", Target::ir()},           {"llvm", Target::llvm(isa)},
          {"asm", Target::assembly(isa)}, {"ptx", Target::ptx(options.capability)},
          {"spirv", Target::spirv()},     {"wgsl", Target::wgsl()},
          {"msl", Target::msl()},         {"hip", Target::hip(options.warp_size)},
          {"cuda", Target::cuda()}};
}

void run(const Options& options) {
  if (!options.kernel.empty()) {
    std::cout << tessel::kernels::emit_kernel(options.kernel, targets(options).at(options.target));
    return;
  }
  for (const auto& [name, description] : tessel::kernels::catalog())
    std::cout << std::left << std::setw(18) << name << description << '\n';
}

}  // namespace

void add_emit(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  std::vector<std::string> names;
  for (const auto& entry : tessel::kernels::catalog()) names.emplace_back(entry.name);
  CLI::App* command = app.add_subcommand("emit", "Print the code of a kernel of the library");
  CLI::Option* kernel = command->add_option("KERNEL", options->kernel, "Without one, list them")
                            ->check(CLI::IsMember(names).description(""));
  command->add_option("--target", options->target, "The form of the code; spirv is binary")
      ->check(CLI::IsMember(targets(*options)))
      ->capture_default_str()
      ->needs(kernel);
  command->add_option("--isa", options->isa, "The instruction set of llvm and asm")
      ->check(CLI::IsMember(instruction_sets()))
      ->capture_default_str();
  command->add_option("--sm", options->capability, "The compute capability of ptx")
      ->check(CLI::Range(oldest_capability, std::numeric_limits<unsigned>::max()).description(""))
      ->capture_default_str();
  command->add_option("--warp", options->warp_size, "The lanes of a warp of hip")
      ->check(CLI::IsMember({32, 64}))
      ->capture_default_str();
  command->callback([options] { run(*options); });
}

}  // namespace commands
