// The variables that a loop steps: each is seeded once before it, and gains a literal once a trip.
#pragma once

#include "msl/uses.hpp"

namespace tessel::msl {

struct Step {
  std::int64_t amount = 0;
  /// The expression that writes the variable. It runs once in every trip.
  const Node* update = nullptr;
  /// The assignment or the declaration that last wrote it before the loop, or null.
  const Node* seed = nullptr;
};

class Induction {
 public:
  /// Refuses a loop that statements cannot be put before, or at the end of.
  Induction(const Node& loop, Uses& uses);

  const Node& loop() const { return loop_; }
  const Node& body() const { return loop_[3]; }
  Uses& uses() const { return uses_; }

  /// For a variable from outside the body: nothing if the loop leaves it alone. Refuses one that
  /// the loop changes, or could change, by anything but one step.
  std::optional<Step> step_of(const Symbol& variable);

  /// The initializer of a variable of the body. Refuses one that is written again.
  const Node& definition_of(const Symbol& temporary) const;

 private:
  std::optional<Step> find_step(const Symbol& variable) const;
  const Node& only_update(const Symbol& variable, std::span<const Node* const> writes) const;
  std::int64_t amount_of(const Symbol& variable, const Node& update) const;
  const Node* seed_of(const Symbol& variable) const;

  const Node& loop_;
  Uses& uses_;
  std::unordered_map<const Symbol*, std::optional<Step>> steps_;
};

}  // namespace tessel::msl
