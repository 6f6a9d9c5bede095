#include "conformance/kernels/specimen.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace tessel::test {
namespace {

std::size_t product_of(std::span<const std::size_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies());
}

/// Each test starts anew, so it gets the same values when it runs alone.
std::mt19937 next_engine() {
  static std::map<const testing::TestInfo*, unsigned> drawn;
  return std::mt19937(++drawn[testing::UnitTest::GetInstance()->current_test_info()]);
}

Spacing spacing_of(const Extents& shape, const Placing& placing) {
  Extents strides(shape.size());
  const std::size_t dense = shape.size() - 1 - placing.dense;
  strides[dense] = placing.step;
  std::size_t reach = shape[dense] * placing.step + placing.gap;
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (i != dense) strides[i] = std::exchange(reach, reach * shape[i]);
  }
  return {strides, placing.offset};
}

}  // namespace

template <kernels::TensorElement T>
Specimen Specimen::filled(const Device& device, const Extents& shape, const Spacing& spacing,
                          const std::function<T()>& next) {
  Extents strides = spacing.strides;
  while (strides.size() < shape.size())
    strides.push_back(product_of(std::span(shape).subspan(strides.size() + 1)));
  Extents places(product_of(shape), spacing.offset);
  std::size_t end = spacing.offset;
  for (std::size_t n = 0; n < places.size(); ++n) {
    for (std::size_t i = shape.size(), rest = n; i-- > 0; rest /= shape[i])
      places[n] += rest % shape[i] * strides[i];
    end = std::max(end, places[n] + 1);
  }
  constexpr std::size_t margin = 70;
  std::vector<T> memory(end + margin);
  std::ranges::generate(memory, next);
  const Buffer<T> whole = device.upload(memory);
  Specimen made(whole, whole.view(spacing.offset, end - spacing.offset).tensor(shape, strides),
                std::move(places));
  made.shape_ = shape;
  made.memory_.assign(memory.begin(), memory.end());
  made.rounding_ = std::same_as<T, BFloat16> ? 0x1p-8 : std::same_as<T, Half> ? 0x1p-11 : 0;
  return made;
}

template <kernels::TensorElement T>
Specimen Specimen::of(const Device& device, const Extents& shape, const Spacing& spacing) {
  std::mt19937 engine = next_engine();
  std::normal_distribution<float> normal;
  return filled<T>(device, shape, spacing, [&] {
    return FloatElement<T> ? static_cast<T>(normal(engine)) : static_cast<T>(engine());
  });
}

template <kernels::TensorElement T>
Specimen Specimen::factor(const Device& device, const Extents& shape, const Placing& placing) {
  std::mt19937 engine = next_engine();
  std::uniform_real_distribution<float> uniform(-1, 1);
  return filled<T>(device, shape, spacing_of(shape, placing),
                   [&] { return static_cast<T>(uniform(engine) * (std::integral<T> ? 127 : 1)); });
}

template Specimen Specimen::factor<float>(const Device&, const Extents&, const Placing&);
template Specimen Specimen::factor<Half>(const Device&, const Extents&, const Placing&);
template Specimen Specimen::factor<BFloat16>(const Device&, const Extents&, const Placing&);
template Specimen Specimen::factor<i8>(const Device&, const Extents&, const Placing&);
template Specimen Specimen::factor<i32>(const Device&, const Extents&, const Placing&);
template Specimen Specimen::of<float>(const Device&, const Extents&, const Spacing&);
template Specimen Specimen::of<Half>(const Device&, const Extents&, const Spacing&);
template Specimen Specimen::of<BFloat16>(const Device&, const Extents&, const Spacing&);
template Specimen Specimen::of<i8>(const Device&, const Extents&, const Spacing&);
template Specimen Specimen::of<u8>(const Device&, const Extents&, const Spacing&);
template Specimen Specimen::of<i32>(const Device&, const Extents&, const Spacing&);
template Specimen Specimen::of<u32>(const Device&, const Extents&, const Spacing&);

double Specimen::at(std::initializer_list<std::size_t> indices) const {
  std::size_t number = 0;
  for (std::size_t i = 0; i < shape_.size(); ++i)
    number = number * shape_[i] + (shape_[i] == 1 ? 0 : indices.begin()[i]);
  return memory_[places_[number]];
}

Doubles Specimen::values() const {
  Doubles values;
  for (const std::size_t place : places_) values.push_back(memory_[place]);
  return values;
}

Specimen& Specimen::change(const std::function<double(std::size_t, double)>& function) {
  for (std::size_t n = 0; n < places_.size(); ++n)
    memory_[places_[n]] = function(n, memory_[places_[n]]);
  std::visit(
      [&]<Element T>(const TensorView<T>& whole) {
        whole.buffer().write(std::vector<T>(memory_.begin(), memory_.end()));
      },
      whole_.argument());
  memory_ = read();
  return *this;
}

Doubles Specimen::map_lines(std::size_t axis,
                            const std::function<Doubles(Doubles)>& transform) const {
  const std::size_t outer = product_of(std::span(shape_).first(axis));
  const std::size_t inner = product_of(std::span(shape_).subspan(axis + 1));
  Doubles results;
  for (std::size_t number = 0; number < outer * inner; ++number) {
    const auto index = [&](std::size_t i, std::size_t length) {
      return (number / inner * length + i) * inner + number % inner;
    };
    Doubles line(shape_[axis]);
    for (std::size_t i = 0; i < line.size(); ++i) line[i] = memory_[places_[index(i, line.size())]];
    line = transform(line);
    results.resize(outer * inner * line.size());
    for (std::size_t i = 0; i < line.size(); ++i) results[index(i, line.size())] = line[i];
  }
  return results;
}

Doubles Specimen::read() const {
  return std::visit(
      [](const auto& whole) {
        const auto elements = whole.buffer().read();
        return Doubles(elements.begin(), elements.end());
      },
      whole_.argument());
}

void Specimen::expect(const Doubles& expected, double slack, double share) const {
  SCOPED_TRACE("in a tensor of shape " + testing::PrintToString(shape_));
  ASSERT_EQ(expected.size(), places_.size());
  Doubles found = read();
  for (std::size_t n = 0; n < places_.size(); ++n) {
    const double value = std::exchange(found[places_[n]], memory_[places_[n]]);
    if (value == expected[n] || (std::isnan(value) && std::isnan(expected[n]))) continue;
    ASSERT_TRUE(std::isfinite(expected[n]))
        << "element " << n << " is " << value << ", not " << expected[n];
    ASSERT_NEAR(value, expected[n], slack + (share + rounding_) * std::abs(expected[n]))
        << "element " << n;
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::isnan(found[i]) && std::isnan(memory_[i])) continue;
    ASSERT_EQ(found[i], memory_[i]) << "outside the tensor, at " << i;
  }
}

void Specimen::expect(const std::function<double(const Extents&)>& expected, double slack,
                      std::string_view what) const {
  SCOPED_TRACE(what);
  Doubles all;
  Extents indices(shape_.size());
  for (std::size_t n = 0; n < places_.size(); ++n) {
    for (std::size_t i = shape_.size(), rest = n; i-- > 0; rest /= shape_[i])
      indices[i] = rest % shape_[i];
    all.push_back(expected(indices));
  }
  expect(all, slack);
}

}  // namespace tessel::test
