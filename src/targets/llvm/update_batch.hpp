// Puts off a loop's updates of shared memory, as in a histogram, and then makes many at once.
//
// An update whose address comes at the end of a long vector computation holds up every later one,
// since the CPU cannot tell whether they overlap. In a batch, all addresses are known early.
#pragma once

#include "targets/llvm/gang.hpp"

namespace tessel::llvm {

class UpdateBatch {
 public:
  /// The updates in a loop that nothing in it can observe. `uses` is by node id.
  static std::vector<const ir::Node*> find_in(const Gang& gang, const ir::Node& loop,
                                              const std::vector<std::uint32_t>& uses);

  /// Starts empty.
  UpdateBatch(Gang& gang, const ir::Node& update);

  /// Stands for the update.
  void append() const;
  void flush() const;

 private:
  const Gang& gang_;
  const Code& code_;
  const ir::Node& update_;
  const ir::Node* value_;
  Value offsets_;
  /// Null if the value is a constant.
  Value values_;
  /// Where the updates of inactive lanes go.
  Value sink_;
  Value count_;
};

}  // namespace tessel::llvm
