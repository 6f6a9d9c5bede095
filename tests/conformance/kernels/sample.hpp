// Random tensors with their values on the host, for checking the library's products in f64.
#pragma once

#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include <tessel/kernels.hpp>

#include "support/fixture.hpp"

namespace tessel::test {

using Shape = std::vector<std::size_t>;

/// How a sample lies in its buffer.
struct Placing {
  /// The dimension whose elements are neighbours, counted from the last.
  std::size_t dense = 0;
  /// Unused elements: before the first, and after each run of neighbours.
  std::size_t offset = 0;
  std::size_t gap = 0;
  /// From one neighbour to the next.
  std::size_t step = 1;
};

/// Each test starts anew, so it gets the same samples when it runs alone.
inline unsigned next_seed() {
  static std::map<const testing::TestInfo*, unsigned> drawn;
  return ++drawn[testing::UnitTest::GetInstance()->current_test_info()];
}

template <class T>
class Sample {
 public:
  Sample(const Device& device, Shape shape, Placing placing = {})
      : shape_(std::move(shape)), strides_(shape_.size()), offset_(placing.offset) {
    const std::size_t dense = shape_.size() - 1 - placing.dense;
    strides_[dense] = placing.step;
    std::size_t reach = shape_[dense] * placing.step + placing.gap;
    for (std::size_t i = shape_.size(); i-- > 0;) {
      if (i != dense) strides_[i] = std::exchange(reach, reach * shape_[i]);
    }
    std::mt19937 engine(next_seed());
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (std::size_t i = 0; i < offset_ + reach; ++i)
      values_.push_back(static_cast<T>(uniform(engine) * (std::integral<T> ? 127 : 1)));
    buffer_ = device.upload(values_);
  }

  TensorView<T> tensor() const {
    return buffer_.view(offset_, buffer_.size() - offset_).tensor(shape_, strides_);
  }
  operator kernels::AnyTensor() const { return tensor(); }

  /// A dimension of one element is broadcast.
  double at(std::initializer_list<std::size_t> indices) const {
    return number(values_[place_of(std::span(indices))]);
  }

  /// Each element must be `expected(indices)`, give or take `slack` and the rounding to its type.
  /// What lies between the elements must be as it was.
  void expect(const std::function<double(const Shape&)>& expected, double slack,
              std::string_view what) const {
    const double rounding = std::same_as<T, BFloat16> ? 1. / 256
                            : std::same_as<T, Half>   ? 1. / 2048
                                                      : 0;
    std::vector<T> found = buffer_.read();
    const auto count =
        std::accumulate(shape_.begin(), shape_.end(), std::size_t{1}, std::multiplies());
    Shape indices(shape_.size());
    for (std::size_t n = 0; n < count; ++n) {
      for (std::size_t i = shape_.size(), rest = n; i-- > 0; rest /= shape_[i])
        indices[i] = rest % shape_[i];
      const std::size_t place = place_of(indices);
      const double wanted = expected(indices);
      ASSERT_NEAR(number(found[place]), wanted, slack + rounding * std::abs(wanted))
          << what << " at " << testing::PrintToString(indices);
      found[place] = values_[place];
    }
    expect_lanes(Lanes(found), Lanes(values_), what, {}, SourceLocation::current());
  }

 private:
  static double number(T value) { return static_cast<float>(value); }

  std::size_t place_of(std::span<const std::size_t> indices) const {
    std::size_t place = offset_;
    for (std::size_t i = 0; i < shape_.size(); ++i)
      place += shape_[i] == 1 ? 0 : indices[i] * strides_[i];
    return place;
  }

  Shape shape_;
  Shape strides_;
  std::size_t offset_;
  std::vector<T> values_;
  Buffer<T> buffer_;
};

}  // namespace tessel::test
