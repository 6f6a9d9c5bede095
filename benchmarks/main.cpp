// tessel-bench: times Tessel beside its peers.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "compiler/kernels.hpp"
#include "compiler/suite.hpp"
#include "program.hpp"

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

struct Measurement {
  std::string name;
  std::function<Row(const Device&)> measure;
};

std::vector<Measurement> compiler_suite() {
  std::vector<Measurement> suite;
  for (const std::string_view name : case_names) {
    const auto id = static_cast<Case>(suite.size());
    suite.push_back({std::string(name), [id](const Device& on) { return measure_kernel(on, id); }});
  }
  suite.push_back({"cached-launch", measure_cached_launch});
  suite.push_back({"first-launch", measure_first_launch});
  suite.push_back({"trace-scaling", measure_trace_scaling});
  suite.push_back({"compile-time", measure_compile_time});
  return suite;
}

const std::map<std::string, Isa>& instruction_sets() {
  static const std::map<std::string, Isa> by_name = {
      {"avx2", Isa::avx2}, {"avx512", Isa::avx512}, {"neon", Isa::neon}};
  return by_name;
}

// The form of code decides whose sizes and tiles are used. Any device can hold the buffers.
void print_code(const Options& options, const Device& device) {
  const Isa isa = instruction_sets().at(options.isa);
  const std::map<std::string, std::pair<Target, Machine>> forms = {
      {"ir", {Target::ir(), machine_of(device.name())}},
      {"gpu-ir", {Target::ir(), Machine::gpu}},
      {"llvm", {Target::llvm(isa), Machine::cpu}},
      {"asm", {Target::assembly(isa), Machine::cpu}},
      {"ptx", {Target::ptx(ptx_capability), Machine::gpu}}};
  const auto& [target, machine] = forms.at(options.emit);
  const auto bounds = options.unchecked ? tessel::Bounds::unchecked : tessel::Bounds::checked;
  for (const std::string& name : options.cases) {
    const auto* found = std::ranges::find(case_names, name);
    if (found == case_names.end()) throw CLI::ValidationError("--emit", name + " is not a kernel");
    const Shape shape = shape_of(static_cast<Case>(found - case_names.begin()), machine);
    fmt::print("{}", tessel_code(target, shape, allocate(device, shape), bounds));
  }
}

// A case that fails is reported, and the others still run.
void measure(const Options& options, const Device& device) {
  if (!options.json) print_heading(device.name(), device.description());
  std::vector<Row> rows;
  int failures = 0;
  for (const Measurement& item : compiler_suite()) {
    if (!options.cases.empty() && std::ranges::count(options.cases, item.name) == 0) continue;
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
  options.json ? print_json(options.suite, device.name(), rows) : print_means(rows);
  if (failures > 0) throw std::runtime_error(fmt::format("{} of the cases failed", failures));
}

void run(const Options& options) {
  if (!options.probe.empty()) return run_probe(options.probe[0], options.probe[1]);
  const Device device = options.device.empty() ? Device::open() : Device::open(options.device);
  options.emit.empty() ? measure(options, device) : print_code(options, device);
}

void describe(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  std::vector<std::string> names;
  for (const Measurement& item : compiler_suite()) names.push_back(item.name);

  app.description("Checks Tessel's results, then times it beside its peers.");
  app.add_option("--suite", options->suite, "What to measure")->check(CLI::IsMember({"compiler"}));
  app.add_option("--device", options->device, "Such as cpu or cuda:0; by default the fastest");
  auto* cases = app.add_option("--case", options->cases, "Only this case; may be repeated")
                    ->check(CLI::IsMember(names));
  auto* json = app.add_flag("--json", options->json, "Print JSON instead of a table");
  auto* emit = app.add_option("--emit", options->emit, "Print the case's code instead of timing it")
                   ->check(CLI::IsMember({"ir", "gpu-ir", "llvm", "asm", "ptx"}))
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
