// Running the last kernel of any module that the checker takes, with checks and without.
#include <algorithm>
#include <numeric>

#include <tessel/ptx/emulator.hpp>
#include <tessel/ptx/tensor_map.hpp>

#include "fuzz/targets.hpp"
#include "ptx/constants.hpp"
#include "ptx/signature.hpp"

namespace tessel::fuzz {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::uint64_t step_limit = 600;
/// A whole warp, and part of another.
constexpr ptx::Dim3 usual_block = {34};

/// A parameter of 64 bits gets the memory, one of 128 bytes a tensor map of it, and any other ones.
std::vector<ptx::Argument> arguments_for(const ptx::Function& kernel, std::uint64_t address) {
  const ptx::TensorMap map = {.address = address,
                              .element_bytes = 4,
                              .rank = 2,
                              .extents = {30, 8},
                              .strides = {0, 128},
                              .box = {8, 4},
                              .swizzle_bytes = 32,
                              .element = ptx::TensorMap::Element::floating};
  std::vector<ptx::Argument> arguments;
  for (const ptx::Declaration& parameter : kernel.signature.parameters) {
    const std::string ones(bytes_of(parameter, parameter.variables.at(0)), '\1');
    arguments.push_back(ones.size() == 8 ? ptx::Argument::by_value(address)
                        : ones.size() == 128
                            ? ptx::Argument::by_value(encode(map))
                            : ptx::Argument(ptx::Argument::Kind::bytes, ones.data(), ones.size()));
  }
  return arguments;
}

/// What it leaves in memory, or nothing if it is refused or faults.
std::optional<Words> run(const ptx::Module& module, const ptx::Function& kernel, bool is_checked) {
  const ptx::Dim3 block = stated_extents(kernel, "reqntid").value_or(usual_block);
  const ptx::Dim3 grid = stated_extents(kernel, "reqnctapercluster").value_or(ptx::Dim3{2});
  // A large launch only takes longer.
  if (volume(block) > 256 || volume(grid) > 4) return std::nullopt;
  Words memory(1024);
  std::iota(memory.begin(), memory.end(), 0);
  try {
    ptx::Emulator emulator(module);
    const std::uint64_t address = emulator.attach(std::as_writable_bytes(std::span(memory)));
    emulator.run(kernel.name,
                 {grid, block, 256, is_checked, step_limit, 1, [](std::string_view) {}},
                 arguments_for(kernel, address));
    return memory;
  } catch (const Error& error) {
    require(dynamic_cast<const ptx::Fault*>(&error) != nullptr ||
                dynamic_cast<const ArgumentError*>(&error) != nullptr ||
                dynamic_cast<const OutOfMemory*>(&error) != nullptr,
            "a run fails only by a fault, a wrong launch or a lack of memory", error.what());
    return std::nullopt;
  }
}

bool check(std::string_view input) {
  const auto [module, errors] = ptx::parse(std::string(input));
  const ptx::Function* kernel = nullptr;
  for (const ptx::Function* function : module.functions()) {
    if (function->is_entry && function->body) kernel = function;
  }
  if (!errors.empty() || kernel == nullptr || !ptx::check(module).empty()) return false;
  const std::optional<Words> plain = run(module, *kernel, false);
  const std::optional<Words> checked = run(module, *kernel, true);
  // Checks change when a load before a compare-and-swap gives way, and when a small copy lands.
  const bool may_differ = std::ranges::any_of(std::array{".cas", ".ca.", ".cg."}, [&](auto word) {
    return input.find(word) != input.npos;
  });
  require(!checked || may_differ || plain == checked, "checks do not change a result");
  return checked.has_value();
}

}  // namespace

const Target ptx_emulation = {check, [] { return files_in("fuzz/seeds", ".ptx"); }, mutate_ptx};

}  // namespace tessel::fuzz
