// A checked module with its variables in memory, and its kernels as far as they have been decoded.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include <tessel/ptx/emulator.hpp>

#include "ptx/emulator/program.hpp"

namespace tessel::ptx::emulator {

/// A name of the module's own scope.
struct Global {
  const Declaration* declaration = nullptr;
  const Variable* variable = nullptr;
  /// Within its window. None for what each launch places, or nothing defines.
  std::optional<std::uint64_t> address = {};
  Window window = Window::global;
  /// For a function, its number.
  std::optional<std::size_t> routine = {};
};

class LoadedModule {
 public:
  /// Its variables stay attached to `memory` for as long as it lives.
  LoadedModule(Module module, std::shared_ptr<GlobalMemory> memory);

  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;

  const Module& tree() const { return tree_; }
  GlobalMemory& memory() const { return *memory_; }
  const std::vector<const Function*>& functions() const { return functions_; }
  /// Null if there is none.
  const Global* find(std::string_view name) const;
  /// Null unless it is a `.global` or `.const` variable that this module defines, in any scope.
  const Global* find(const Variable& variable) const;
  std::span<std::byte> bytes_of(const Global& variable);
  /// That of a `.file`, or nothing.
  std::string_view file(std::uint32_t index) const;

  const Program& program(const Function& kernel, bool is_checked);

  Layout constant_layout{std::uint32_t{64} << 20};
  std::vector<std::byte> constant_bytes;
  /// Whether each paragraph of a fault starts with the line of its `.loc`, and not of the PTX.
  bool leads_with_origin = false;

 private:
  void declare(const std::vector<Statement>& statements, bool is_outermost);
  Global place(const Declaration& declaration, const Variable& variable);
  void initialize(const Global& global, const Expression& value, std::size_t depth,
                  std::span<std::byte> place);
  std::uint64_t value_of(const Expression& expression, Type type, bool is_generic = false) const;

  Module tree_;
  std::shared_ptr<GlobalMemory> memory_;
  std::vector<const Function*> functions_;
  std::unordered_map<std::string_view, Global> names_;

  std::unordered_map<const Variable*, Global> variables_;
  std::deque<Attachment> storage_;
  std::map<std::uint32_t, std::string> files_;
  std::map<std::pair<const Function*, bool>, Program> programs_;
};

/// The bits of a constant as a value of some float format, or of none.
std::uint64_t bits_of(const std::variant<Integer, Float>& constant, Format format, unsigned bits);

}  // namespace tessel::ptx::emulator
