// tessel-bench: times Tessel beside its peers.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "compiler/suite.hpp"
#include "devices.hpp"
#include "program.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using tessel::Device;
using tessel::Isa;
using tessel::Target;

constexpr unsigned ptx_capability = 90;

struct Options {
  std::string suite = "compiler";
  std::string device;
  std::vector<std::string> cases;
  bool json = false;
  std::string emit;
  std::string isa = "avx512";
  bool unchecked = false;
  std::vector<std::string> probe;
};

const std::map<std::string, Suite (*)()>& suites() {
  static const std::map<std::string, Suite (*)()> by_name = {
      {"compiler", compiler_suite}, {"simd", simd_suite}, {"ptx", ptx_suite},
      {"kernels", kernels_suite},   {"llm", llm_suite},   {"scaling", scaling_suite},
      {"everyday", everyday_suite}};
  return by_name;
}

std::vector<Measurement> chosen_cases(const Suite& suite, const Options& options) {
  std::vector<Measurement> chosen;
  for (const std::string& name : options.cases) {
    const auto found = std::ranges::find(suite.cases, name, &Measurement::name);
    if (found == suite.cases.end()) {
      std::string known;
      for (const Measurement& item : suite.cases) known += " " + item.name;
      throw CLI::ValidationError("--case",
                                 fmt::format("{} is not in the suite, which has{}", name, known));
    }
    chosen.push_back(*found);
  }
  return chosen.empty() ? suite.cases : chosen;
}

const std::map<std::string, Isa>& instruction_sets() {
  static const std::map<std::string, Isa> by_name = {
      {"avx2", Isa::avx2}, {"avx512", Isa::avx512}, {"neon", Isa::neon}};
  return by_name;
}

// The form of code decides whose sizes and tiles are used. Any device can hold the buffers.
void print_code(const Suite& suite, const Options& options, const Device& device) {
  const Isa isa = instruction_sets().at(options.isa);
  const std::map<std::string, std::pair<Target, bool>> forms = {
      {"ir", {Target::ir(), machine_of(device) == Machine::gpu}},
      {"gpu-ir", {Target::ir(), true}},
      {"llvm", {Target::llvm(isa), false}},
      {"asm", {Target::assembly(isa), false}},
      {"ptx", {Target::ptx(ptx_capability), true}},
      {"wgsl", {Target::wgsl(), true}}};
  const auto& [target, for_gpu] = forms.at(options.emit);
  const auto bounds = options.unchecked ? tessel::Bounds::unchecked : tessel::Bounds::checked;
  for (const Measurement& item : chosen_cases(suite, options)) {
    if (!item.code) throw CLI::ValidationError("--emit", item.name + " is not a kernel");
    fmt::print("{}", item.code({target, for_gpu, device, bounds}));
  }
}

// A case that fails is reported, and the others still run.
void measure(const Suite& suite, const Options& options, const Device& device) {
  const std::vector<Measurement> cases = chosen_cases(suite, options);
  if (!options.json) print_heading(device.name(), device.description());
  std::vector<Row> rows;
  int failures = 0;
  for (const Measurement& item : cases) {
    try {
      unless_unavailable(item.name, [&] {
        rows.push_back(item.measure(device));
        if (!options.json) print_row(rows.back());
      });
    } catch (const std::exception& error) {
      fmt::print(stderr, "{} failed: {}\n", item.name, error.what());
      ++failures;
    }
    device.release_unused_memory();
  }
  const auto kernels = std::ranges::count_if(
      suite.cases, [](const Measurement& item) { return item.code != nullptr; });
  options.json ? print_json(suite.name, device.name(), rows)
               : print_means(rows, static_cast<std::size_t>(kernels));
  if (failures > 0) throw std::runtime_error(fmt::format("{} of the cases failed", failures));
}

void run(const Options& options) {
  if (!options.probe.empty()) return run_probe(options.probe[0], options.probe[1]);
  // No figure depends on the user's cache, or leaves anything in it.
  setenv("TESSEL_CACHE", "off", 1);
  const Suite suite = suites().at(options.suite)();
  const std::string name = options.device.empty() ? suite.default_device : options.device;
  const Device device = name.empty() ? Device::open() : Device::open(name);
  options.emit.empty() ? measure(suite, options, device) : print_code(suite, options, device);
}

void describe(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.description("Checks Tessel's results, then times it beside its peers.");
  app.add_option("--suite", options->suite, "What to measure")
      ->check(CLI::IsMember(suites()))
      ->capture_default_str();
  app.add_option("--device", options->device, "Such as cpu or cuda:0; by default the fastest");
  auto* cases = app.add_option("--case", options->cases, "Only this case; may be repeated");
  auto* json = app.add_flag("--json", options->json, "Print JSON instead of a table");
  auto* emit = app.add_option("--emit", options->emit, "Print the case's code instead of timing it")
                   ->check(CLI::IsMember({"ir", "gpu-ir", "llvm", "asm", "ptx", "wgsl"}))
                   ->needs(cases)
                   ->excludes(json);
  app.add_option("--isa", options->isa, "The instruction set of llvm and asm")
      ->check(CLI::IsMember(instruction_sets()))
      ->capture_default_str()
      ->needs(emit);
  app.add_flag("--unchecked", options->unchecked, "Emit it without bounds checks")->needs(emit);
  app.add_option("--probe", options->probe)->expected(2)->group("");
  app.callback([options] { run(*options); });
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return program::run("tessel-bench", bench::describe, argc, argv);
}
