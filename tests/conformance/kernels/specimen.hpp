// Tensors of any type and layout, with their values on the host in f64.
#pragma once

#include <tessel/kernels/context.hpp>

#include "support/fixture.hpp"

namespace tessel::test {

using Extents = std::vector<std::size_t>;
using Doubles = std::vector<double>;

/// Where a tensor lies in its buffer. With no strides, it is dense.
struct Spacing {
  Extents strides = {};
  std::size_t offset = 0;
};

/// The same, in terms that fit any shape.
struct Placing {
  /// The dimension whose elements are neighbours, counted from the last.
  std::size_t dense = 0;
  /// Unused elements: before the first, and after each run of neighbours.
  std::size_t offset = 0;
  std::size_t gap = 0;
  /// From one neighbour to the next.
  std::size_t step = 1;
};

class Specimen {
 public:
  /// Floats are normally distributed, and integers have any bits.
  template <kernels::TensorElement T>
  static Specimen of(const Device& device, const Extents& shape, const Spacing& spacing = {});
  /// For products: floats lie evenly from -1 to 1, and integers from -127 to 127.
  template <kernels::TensorElement T>
  static Specimen factor(const Device& device, const Extents& shape, const Placing& placing = {});

  operator kernels::AnyTensor() const { return tensor_; }
  template <kernels::TensorElement T>
  TensorView<T> tensor() const {
    return std::get<TensorView<T>>(tensor_.argument());
  }

  const Extents& shape() const { return shape_; }
  /// What it was given. A dimension of one element is broadcast.
  double at(std::initializer_list<std::size_t> indices) const;
  /// What it was given, in the order of its indices.
  Doubles values() const;
  /// Replaces each value, given its number and itself.
  Specimen& change(const std::function<double(std::size_t, double)>& function);
  /// Calls `transform` for each line along an axis, and gives the results in the order of their
  /// indices. The new lines are of one length.
  Doubles map_lines(std::size_t axis, const std::function<Doubles(Doubles)>& transform) const;

  /// Each element must be as expected, give or take `slack`, the same `share` of itself, and the
  /// rounding to its type. What lies around the elements must be as it was.
  void expect(const Doubles& expected, double slack = 0, double share = 0) const;
  /// The same, with a function of the indices. `what` is shown with a failure.
  void expect(const std::function<double(const Extents&)>& expected, double slack,
              std::string_view what) const;

 private:
  Specimen(kernels::AnyTensor whole, kernels::AnyTensor tensor, Extents places)
      : whole_(std::move(whole)), tensor_(std::move(tensor)), places_(std::move(places)) {}

  template <kernels::TensorElement T>
  static Specimen filled(const Device& device, const Extents& shape, const Spacing& spacing,
                         const std::function<T()>& next);
  Doubles read() const;

  kernels::AnyTensor whole_;
  kernels::AnyTensor tensor_;
  /// Of each element, in the buffer.
  Extents places_;
  Extents shape_;
  Doubles memory_;
  double rounding_ = 0;
};

}  // namespace tessel::test
