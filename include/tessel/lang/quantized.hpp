// The quantised blocks of GGUF files, seen as floats.
#pragma once

#include <string_view>

#include <tessel/lang/matrix.hpp>
#include <tessel/lang/simd_memory.hpp>
#include <tessel/lang/view.hpp>

namespace tessel {

enum class Quantization : std::uint8_t { q8_0, q4_0, q4_k, q6_k, q5_0, q5_k, q5_1, q4_1 };

/// What a format's blocks are like.
struct BlockFormat {
  std::string_view name;
  unsigned values;
  unsigned bytes;
  /// The neighbouring values that have one scale.
  unsigned values_per_scale;
  /// The level that stands for zero.
  unsigned bias;
  /// If not, each minimum is zero.
  bool has_minima;
};

constexpr BlockFormat block_format(Quantization quantization) {
  constexpr BlockFormat formats[] = {
      {"Q8_0", 32, 34, 32, 128, false}, {"Q4_0", 32, 18, 32, 8, false},
      {"Q4_K", 256, 144, 32, 0, true},  {"Q6_K", 256, 210, 16, 32, false},
      {"Q5_0", 32, 22, 32, 16, false},  {"Q5_K", 256, 176, 32, 0, true},
      {"Q5_1", 32, 24, 32, 0, true},    {"Q4_1", 32, 20, 32, 0, true}};
  return formats[static_cast<int>(quantization)];
}

/// Runs of sixteen neighbouring values, each of which is `scale * (level - bias) - minimum`.
struct QuantizedRuns {
  static constexpr unsigned length = 16;

  Quantization quantization;
  /// Of one run after another.
  Simd<std::uint8_t> levels;
  /// A lane for each run.
  Simd<float> scales;
  Simd<float> minima;

  Simd<float> values() const;
};

/// Rows of whole blocks, which follow each other in memory.
class QuantizedView {
 public:
  QuantizedView(const Slice<const std::uint8_t>& blocks, Quantization quantization, const U32& rows,
                const U32& columns, SourceLocation where = SourceLocation::current());

  /// The value at a place.
  F32 operator()(const U32& row, const U32& column,
                 SourceLocation where = SourceLocation::current()) const;
  /// Runs number `first`, `first + step` and so on, where run `i` starts at column `16 * i`.
  QuantizedRuns runs(const U32& row, const U32& first, unsigned count = 1, unsigned step = 1,
                     SourceLocation where = SourceLocation::current()) const;
  /// Fills a matrix with the values from a row and a run on, which must lie within this view.
  template <MatrixElement T, MatrixUse Use>
  void decode(Matrix<T, Use>& to, const U32& row, const U32& run,
              SourceLocation where = SourceLocation::current()) const {
    decode(to.core(), row, run, where);
  }

  U32 rows() const { return rows_; }
  U32 columns() const { return columns_; }
  Quantization quantization() const { return quantization_; }

 private:
  void decode(detail::MatrixCore& to, const U32& row, const U32& run, SourceLocation where) const;

  Slice<const std::uint8_t> bytes_;
  Quantization quantization_;
  const U32 rows_;
  const U32 columns_;
};

}  // namespace tessel
