// An address as a sum of what varies and a constant number of bytes.
#pragma once

#include <compare>
#include <vector>

#include "ir/function.hpp"

namespace tessel::passes {

/// One `offset`: (variable + addend) * Stride.
struct AddressTerm {
  const ir::Node* variable;
  /// What must stay in the index, since the sum may wrap.
  std::uint64_t addend;
  /// The attribute of the `offset`.
  std::uint64_t stride;

  auto operator<=>(const AddressTerm&) const = default;
};

struct VaryingAddress {
  const ir::Node* root = nullptr;
  std::vector<AddressTerm> terms;

  auto operator<=>(const VaryingAddress&) const = default;
};

struct AddressParts {
  VaryingAddress varying;
  std::int64_t displacement = 0;
};

/// The parts add up to the address wherever an access to it is valid. If it `stays_within` arrays,
/// the varying part never lies before the start of one, as a C++ compiler may take for granted.
AddressParts split_address(const ir::Function& function, const ir::Node& address,
                           bool stays_within = false);

}  // namespace tessel::passes
