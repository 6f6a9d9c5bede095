#include <tessel/ptx/emulator.hpp>

#include <algorithm>

#include "ptx/emulator/run.hpp"
#include "ptx/signature.hpp"
#include "support/failure.hpp"
#include "support/float_environment.hpp"

namespace tessel::ptx {
namespace {

/// The arguments with an address for each that is host memory. Ranges that overlap become one
/// allocation, so that races between them are seen.
std::vector<Argument> with_addresses(std::span<const Argument> arguments,
                                     emulator::GlobalMemory& memory,
                                     std::deque<emulator::Attachment>& attachments) {
  std::vector<Argument> result(arguments.begin(), arguments.end());
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind() == Argument::Kind::memory) order.push_back(i);
  }
  const auto start_of = [&](std::size_t i) {
    return std::bit_cast<std::uintptr_t>(arguments[i].bytes().data());
  };
  std::ranges::stable_sort(order, {}, start_of);
  for (auto first = order.begin(); first != order.end();) {
    const std::uintptr_t start = start_of(*first);
    emulator::Allocation whole{std::bit_cast<std::byte*>(start), 0, false,
                               fmt::format("argument {}", *first + 1)};
    auto last = first;
    for (; last != order.end() && (last == first || start_of(*last) < start + whole.size); ++last) {
      whole.size = std::max(whole.size, start_of(*last) + arguments[*last].bytes().size() - start);
      whole.is_writable |= arguments[*last].is_writable();
    }
    const std::uint64_t base = attachments.emplace_back(memory, whole).address();
    for (; first != last; ++first) {
      const std::uint64_t address = base + start_of(*first) - start;
      result[*first] = {Argument::Kind::address, &address, sizeof address};
    }
  }
  return result;
}

}  // namespace

Emulator::Emulator(Module module) {
  if (const std::vector<Diagnostic> errors = check(module); !errors.empty()) {
    throw InvalidModule(module.source != nullptr ? to_string(errors, *module.source)
                                                 : errors[0].message);
  }
  const StandardFloatEnvironment environment;
  module_ = std::make_shared<emulator::LoadedModule>(std::move(module),
                                                     std::make_shared<emulator::GlobalMemory>());
}

void Emulator::run(std::string_view kernel, const Launch& launch,
                   std::span<const Argument> arguments) {
  const Function& function = find_kernel(module_->tree(), kernel);
  std::deque<emulator::Attachment> attachments;
  emulator::run_kernel(
      *module_, function, launch,
      pack_arguments(function, with_addresses(arguments, module_->memory(), attachments)));
}

std::uint64_t Emulator::attach(std::span<std::byte> memory, std::string name) {
  return module_->memory().attach({memory.data(), memory.size(), true, std::move(name)});
}

std::span<std::byte> Emulator::variable(std::string_view name) {
  const emulator::Global* global = module_->find(name);
  if (global == nullptr || global->variable == nullptr || !global->address) {
    fail<ArgumentError>({}, "the module defines no .global or .const variable named \"{}\"", name);
  }
  return module_->bytes_of(*global);
}

}  // namespace tessel::ptx
