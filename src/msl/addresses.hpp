// The address of a matrix load, as an element of one part of the scratch.
#pragma once

#include "msl/context.hpp"
#include "msl/indices.hpp"
#include "msl/scratch.hpp"

namespace tessel::msl {

struct Address {
  const Part* part = nullptr;
  /// Kept, so that the load calls the same overload afterwards.
  bool is_const = false;
  Index index;
};

/// The name of the scalar that a part is an array of, or nothing.
std::string_view element_name(const Part& part);

class Addresses {
 public:
  Addresses(const Scratch& scratch, Contexts& contexts, Induction& induction)
      : scratch_(scratch), contexts_(contexts), induction_(induction), indices_(induction) {}

  /// Refuses an address that is not an element of a part, or whose index `Indices` refuses.
  Address evaluate(const Node& address);

 private:
  // Each gives nothing if the expression is not of its sort.
  std::optional<Address> element_pointer(const Node& expression, unsigned depth);
  std::optional<Address> element_variable(const Symbol& variable, unsigned depth);
  std::optional<Address> whole_array(const Node& expression, unsigned depth);
  std::optional<Address> array_pointer(const Node& expression, unsigned depth);
  /// The initializer of a pointer. Refuses one that is written again.
  const Node* fixed_value(const Symbol& pointer);
  std::optional<Address> moved(std::optional<Address> address, const Node& index, bool subtracts);

  const Scratch& scratch_;
  Contexts& contexts_;
  Induction& induction_;
  Indices indices_;
  /// Of the pointer variables, so that each is followed once.
  std::unordered_map<const Symbol*, std::optional<Address>> values_;
};

}  // namespace tessel::msl
