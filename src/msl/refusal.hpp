// How any stage gives up. Nothing is edited until all of them have finished.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace tessel::msl {

class Refusal : public std::runtime_error {
 public:
  Refusal(std::size_t offset, const std::string& reason)
      : std::runtime_error(reason), offset_(offset) {}

  /// In bytes of the text that was being read.
  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

}  // namespace tessel::msl
