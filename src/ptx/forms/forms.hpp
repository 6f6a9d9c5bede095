// From an opcode to the operands that it takes, by the table that table.hpp describes.
#pragma once

#include <algorithm>

#include "ptx/forms/dialect.hpp"

namespace tessel::ptx {

/// What an instruction needs of a register or a constant.
struct ValueType {
  enum class Class : std::uint8_t { any, bits, integer, real, half_pair, packed, predicate };

  Class kind = Class::any;
  unsigned bits = 0;
  std::string_view name = "any";
};

/// Nothing if no type has that name.
std::optional<ValueType> find_type(std::string_view name);

struct OperandForm {
  char kind = 'a';
  ValueType type = {};
  /// None for a scalar; 0 for a vector of any length.
  std::optional<unsigned> count = {};
  std::string_view values = {};
  std::string_view flags = {};
  /// Of an address: the state space that the opcode names for it.
  std::optional<Space> space = {};
  /// A bit for each `Type` whose scalar registers are known to do. The checker fills it in.
  std::uint32_t usual_types = 0;

  bool allows(char flag) const { return std::ranges::find(flags, flag) != flags.end(); }
};

struct Form {
  std::vector<OperandForm> operands = {};
  std::size_t optional_operands = 0;
  /// Why the module's version or target does not have it.
  std::optional<std::string> unavailable = {};
  /// Whether the opcode names a type that has no meaning there, and is passed over.
  bool has_idle_type = false;
};

struct Forms {
  std::vector<Form> forms = {};
  /// If there are none: why, as the end of a sentence.
  std::string error = {};
};

Forms find_forms(const Instruction& instruction, const Dialect& dialect);

}  // namespace tessel::ptx
