// One thread of a random program on the host: its expressions, and what it does by itself.
#pragma once

#include "conformance/random/program.hpp"

namespace tessel::test::fuzz {

enum class Flow { running, broke, continued, returned, exited };

class Thread {
 public:
  /// `of_block` has an entry for each memory, of which it uses the shared ones.
  Thread(const Program& program, Evaluation& launch, Contents& of_block, u32 block, u32 number);

  /// A scalar has one lane.
  std::vector<u64> lanes(const Expression& e);
  u64 value(const Expression& e) { return lanes(e)[0]; }
  /// Converts it to the variable's type.
  void assign(u32 variable, Type type, u64 bits);
  void declare(u32 variable, Type type, u64 bits);
  /// A store or an atomic. Gives what the first lane of the place held.
  u64 update(const Statement& s);

  u32 number() const { return static_cast<u32>(variables_[thread].second); }

  Flow flow = Flow::running;
  u64 returned = 0;

 private:
  Bytes& memory(u64 number);
  /// None for a lane that takes no part.
  std::vector<std::optional<Cell>> cells(const Expression& place);
  std::vector<u64> across_lanes(const Expression& e);
  std::vector<u64> lane_by_lane(const Expression& e);
  std::vector<u64> unnoted(const Expression& e);
  u64 noted(Type type, u64 bits);

  const Program& program_;
  Evaluation& launch_;
  Contents& of_block_;
  Contents own_;
  std::vector<std::pair<Type, u64>> variables_;
};

}  // namespace tessel::test::fuzz
