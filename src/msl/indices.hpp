// An index in a loop, as its value before the loop plus a stride for each trip.
//
// All arithmetic is modulo 2^32, as the shader's is. An index that is loaded from lies within the
// scratch, so its residue, read as a signed number, is the index itself. That holds even where a
// part of the sum has wrapped, as in a seed of `first - 64U` that is loaded from at `+ 64U`.
#pragma once

#include <map>

#include "msl/induction.hpp"

namespace tessel::msl {

/// In trip t, it is `constant + stride * t` plus the terms.
struct Index {
  /// Factors, by the text of an expression that can be evaluated just before the loop.
  std::map<std::string, std::uint32_t> terms;
  std::uint32_t constant = 0;
  std::uint32_t stride = 0;

  void add(const Index& other, std::uint32_t factor);
};

/// The factor that subtracts.
inline constexpr std::uint32_t minus_one = ~std::uint32_t{0};

class Indices {
 public:
  explicit Indices(Induction& induction) : induction_(induction) {}

  /// Refuses an expression that has an effect, reads memory, or does not move by a fixed stride.
  Index evaluate(const Node& expression, unsigned depth = 0);

 private:
  std::optional<Index> evaluate_linear(const Node& node, unsigned depth);
  std::optional<Index> evaluate_variable(const Node& name, unsigned depth);
  /// The text, valid before the loop, of an integer expression that the loop does not change.
  std::string respell(const Node& node, unsigned depth);
  std::string respell_variable(const Node& name, unsigned depth);
  /// Nothing if the variable of the same name before the loop holds its value throughout.
  std::optional<Step> outer_step(const Node& name);

  Induction& induction_;
  /// For the temporaries of the body, so that a chain of them is followed once.
  std::unordered_map<const Symbol*, Index> values_;
  std::unordered_map<const Symbol*, std::string> spellings_;
};

}  // namespace tessel::msl
