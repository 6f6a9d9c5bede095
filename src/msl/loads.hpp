// Finds the matrix loads, by following calls down to `simdgroup_load`, and the loops around them.
#pragma once

#include "msl/tree.hpp"

namespace tessel::msl {

/// A loop that has a matrix load of its own, which is not known to read device memory.
struct MatrixLoop {
  const Node* loop = nullptr;
  /// The argument that says where each load reads.
  std::vector<const Node*> addresses;
};

struct MatrixKernel {
  const Function* function = nullptr;
  std::vector<MatrixLoop> loops;
};

/// Refuses a shader that has no such kernel, or several, or a load that no edit of it can reach.
MatrixKernel find_matrix_kernel(const Shader& shader);

}  // namespace tessel::msl
