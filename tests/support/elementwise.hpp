#pragma once

#include <tessel/testing.hpp>

namespace tessel::test {

/// Gives `Function{}(inputs[i]...)` for each `i`, computed on the device with strict maths.
template <Element Result, class Function, Element... T>
std::vector<Result> elementwise(const Device& device, Function, const std::vector<T>&... inputs) {
  const auto function = [](Val<T>... in) { return Val<Result>(Function{}(in...)); };
  return harness_map({device, Math::strict}, function, inputs...);
}

}  // namespace tessel::test
