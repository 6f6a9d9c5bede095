// `tessel ptx run`.
#include <charconv>

#include "commands.hpp"
#include "ptx_arguments.hpp"

namespace commands {
namespace {

using namespace tessel;

struct Options {
  std::string file;
  std::string kernel;
  std::string grid;
  std::string block;
  std::string device = "emulator";
  ptx::Launch launch;
  std::vector<std::string> arguments;
};

ptx::Dim3 extent_in(const std::string& option, const std::string& text) {
  std::vector<std::string> parts = CLI::detail::split(text, ',');
  std::array<std::uint32_t, 3> axes = {1, 1, 1};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const char* end = parts[i].data() + parts[i].size();
    const auto [rest, error] =
        std::from_chars(parts[i].data(), end, axes.at(std::min<std::size_t>(i, 2)));
    if (i > 2 || text.ends_with(',') || error != std::errc() || rest != end)
      throw CLI::ValidationError(option, "write it as X[,Y[,Z]], not " + text);
  }
  return {axes[0], axes[1], axes[2]};
}

void emulate(const Options& options, std::string text, std::vector<KernelArgument>& arguments) {
  ptx::Emulator emulator(ptx::load(std::move(text), options.file));
  std::vector<ptx::Argument> values;
  values.reserve(arguments.size());
  for (KernelArgument& argument : arguments)
    values.push_back(argument.value ? argument.value->first : ptx::Argument(argument.elements));
  emulator.run(options.kernel, options.launch, values);
}

void run_on_gpu(const Options& options, std::string text, std::vector<KernelArgument>& arguments) {
  const Device device = Device::open(options.device);
  const PtxKernel kernel = device.load_ptx(std::move(text), options.file).kernel(options.kernel);
  std::vector<Buffer<std::uint8_t>> buffers;
  std::vector<PtxArgument> values;
  for (const KernelArgument& argument : arguments) {
    buffers.push_back(device.upload(argument.elements, {}));
    values.push_back(argument.value ? argument.value->second : PtxArgument(buffers.back()));
  }
  const ptx::Launch& launch = options.launch;
  device.launch(kernel.with_shared_bytes(launch.shared_bytes),
                Grid{.blocks = {launch.grid.x, launch.grid.y, launch.grid.z},
                     .threads = {launch.block.x, launch.block.y, launch.block.z},
                     .detail = {false, {}}},
                values);
  device.sync();
  for (std::size_t i = 0; i < arguments.size(); ++i) buffers[i].read(arguments[i].elements, {});
}

void run(Options& options, bool has_step_limit) {
  const bool is_emulated = options.device == "emulator" || options.device == "emulator:0";
  if (!is_emulated && (options.launch.check || has_step_limit))
    throw CLI::ValidationError("--check and --steps need the emulator");
  options.launch.grid = extent_in("--grid", options.grid);
  options.launch.block = extent_in("--block", options.block);
  std::vector<KernelArgument> arguments = read_arguments(options.arguments);
  std::string text = program::read_file(options.file, most_ptx_bytes);
  try {
    (is_emulated ? emulate : run_on_gpu)(options, std::move(text), arguments);
  } catch (const ptx::Fault& fault) {
    if (fault.witnesses.empty()) throw;
    throw ptx::InvalidModule(fault.what());
  }
  save_outputs(arguments);
}

}  // namespace

void add_ptx_run(CLI::App& ptx) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = ptx.add_subcommand("run", "Run a kernel, with no GPU or on one");
  command->add_option("FILE", options->file, "A module of PTX")->required();
  command->add_option("ARG", options->arguments,
                      "One for each parameter: u32:5, f32:0.5, bytes:00ff, in:FILE, inout:FILE or "
                      "out:FILE:TYPE:COUNT. A file is .npy, or else raw bytes");
  command->add_option("--kernel", options->kernel, "The name of its .entry")->required();
  command->add_option("--grid", options->grid, "Blocks, as X[,Y,Z]")->required();
  command->add_option("--block", options->block, "Threads in a block, as X[,Y,Z]")->required();
  command->add_option("--shared", options->launch.shared_bytes, "Bytes of dynamic shared memory");
  command->add_option("--device", options->device, "emulator or cuda")->capture_default_str();
  command->add_flag("--check", options->launch.check,
                    "Look for races, reads of unwritten memory and divergent barriers");
  const CLI::Option* steps =
      command
          ->add_option("--steps", options->launch.step_limit,
                       "The most instructions of warps with no block finishing")
          ->check(CLI::PositiveNumber)
          ->capture_default_str();
  command->callback([options, steps] { run(*options, steps->count() > 0); });
}

}  // namespace commands
