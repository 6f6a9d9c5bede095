// Where a kernel's shared, private and constant arrays lie.
#pragma once

#include <string>

#include "ir/function.hpp"

namespace tessel::nvptx {

class Arrays {
 public:
  explicit Arrays(const ir::Function& kernel);

  /// The first address of an array, as an operand of `mov`.
  std::string address_of(unsigned memory) const;
  std::size_t dynamic_shared_bytes() const;
  std::size_t private_bytes() const;

  /// What stands before the kernel.
  std::string module_declarations() const;
  /// What stands at the top of its body.
  std::string private_declarations() const;

 private:
  const std::vector<ir::Memory>& memories_;
  std::vector<bool> used_;
  /// The shared arrays lie in one block, which is all that a launch can size.
  std::vector<std::uint64_t> shared_offsets_;
  std::uint64_t shared_bytes_ = 0;
  /// 0 if there is no shared array.
  std::uint64_t shared_alignment_ = 0;
};

}  // namespace tessel::nvptx
