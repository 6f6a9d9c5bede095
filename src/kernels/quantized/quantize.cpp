// Rounding floats to blocks, with a thread for each block, and the way back.
#include <tessel/kernels/quantized.hpp>

#include <tessel/lang/block_fields.hpp>

#include "kernels/access.hpp"

namespace tessel::kernels {
namespace {

using namespace tessel::detail::block_fields;

constexpr unsigned block_threads = 64;

/// Reads one block's values, and writes its bytes.
class Encoder {
 public:
  Encoder(const Line<Input>& row, const U32& first, const Slice<std::uint8_t>& bytes)
      : row_(row), first_(first), bytes_(bytes) {}

  void q8_0() const {
    const F32 scale = abs(extreme(0, 32)) / 127;
    put_half(scale_at, scale);
    For (i, 0U, 32U) bytes_[q8_0_levels_at + i] = cast<int>(round(value(i) * inverse(scale)));
  }

  /// Q4_0 or Q5_0.
  void about_zero(int levels) const {
    const float middle = static_cast<float>(levels) / 2;
    const F32 scale = extreme(0, 32) / -middle;
    put_half(scale_at, scale);
    put_levels(scale_at + sizeof(Half), levels,
               [&](const U32& i) { return value(i) * inverse(scale) + (middle + 0.5F); });
  }

  /// Q4_1 or Q5_1.
  void from_lowest(int levels) const {
    F32 lowest = value(0);
    F32 highest = lowest;
    For (i, 1U, 32U) {
      lowest = min(lowest, value(i));
      highest = max(highest, value(i));
    }
    const F32 scale = (highest - lowest) / (levels - 1);
    put_half(scale_at, scale);
    put_half(minimum_at, lowest);
    put_levels(minimum_at + sizeof(Half), levels,
               [&](const U32& i) { return (value(i) - lowest) * inverse(scale) + 0.5F; });
  }

  /// Q4_K or Q5_K. Each group of 32 spans its own range, which takes in zero.
  void with_minima(int highest_level) const {
    constexpr unsigned groups = 8;
    Array<float> steps(groups);
    Array<float> minima(groups);
    For (group, 0U, groups) {
      F32 highest = 0;
      For (i, 32 * group, 32 * group + 32) {
        highest = max(highest, value(i));
        minima[group] = max(minima[group], -value(i));
      }
      steps[group] = (highest + minima[group]) / highest_level;
    }
    const std::array codes = {six_bits(steps, scale_at), six_bits(minima, minimum_at)};
    For (i, 0U, 4U) {
      bytes_[six_bits_at + i] = codes[0][i] | codes[0][i + 4] >> 4 << 6;
      bytes_[six_bits_at + 4 + i] = codes[1][i] | codes[1][i + 4] >> 4 << 6;
      bytes_[six_bit_nibbles_at + i] = (codes[0][i + 4] & 15) | codes[1][i + 4] << 4;
    }
    const auto level = [&](const U32& i) {
      return nearest((value(i) + minima[i / 32]) * inverse(steps[i / 32]), 0, highest_level);
    };
    const unsigned nibbles_at = highest_level > 15 ? q5_k_nibbles_at : q4_k_nibbles_at;
    For (i, 0U, nibbles_at - q5_k_fifth_bits_at)
      bytes_[q5_k_fifth_bits_at + i] = fifth_bits(level, i, 32);
    For (i, 0U, 128U) {
      const U32 at = i / 32 * 64 + i % 32;
      bytes_[nibbles_at + i] = (level(at) & 15) | level(at + 32) << 4;
    }
  }

  void q6_k() const {
    constexpr unsigned groups = 16;
    Array<float> steps(groups);
    F32 largest = 0;
    For (group, 0U, groups) {
      steps[group] = extreme(16 * group, 16) / -32;
      largest = max(largest, abs(steps[group]));
    }
    const F32 unit = put_half(q6_k_unit_at, largest / 127);
    For (group, 0U, groups) {
      const I32 code = nearest(steps[group] * inverse(unit), -128, 127);
      bytes_[q6_k_scales_at + group] = code;
      steps[group] = unit * code;
    }
    For (i, 0U, 64U) {
      std::array<I32, 4> levels;
      for (unsigned quarter = 0; quarter < 4; ++quarter) {
        const U32 at = i / 32 * 128 + 32 * quarter + i % 32;
        levels.at(quarter) = nearest(value(at) * inverse(steps[at / 16]), -32, 31) + 32;
      }
      bytes_[i / 32 * 64 + i % 32] = (levels[0] & 15) | levels[2] << 4;
      bytes_[i / 32 * 64 + i % 32 + 32] = (levels[1] & 15) | levels[3] << 4;
      bytes_[q6_k_high_bits_at + i] =
          levels[0] >> 4 | levels[1] >> 4 << 2 | levels[2] >> 4 << 4 | levels[3] >> 4 << 6;
    }
  }

 private:
  static F32 inverse(const F32& x) { return select(x == 0, 0, 1 / x); }
  static I32 nearest(const F32& x, int lowest, int highest) {
    return clamp(cast<int>(rint(x)), lowest, highest);
  }

  /// Those of eight levels, as a byte.
  static I32 fifth_bits(const std::function<I32(const U32&)>& level, const U32& first,
                        unsigned step) {
    I32 bits = 0;
    For (bit, 0U, 8U) bits |= level(first + bit * step) >> 4 << bit;
    return bits;
  }

  /// Rounds 32 levels down, and stores their fifth bits, if they have any, and then their nibbles.
  void put_levels(unsigned offset, int levels, const std::function<F32(const U32&)>& exact) const {
    const auto level = [&](const U32& i) { return min(cast<int>(exact(i)), levels - 1); };
    const unsigned high_bytes = levels > 16 ? fifth_bit_bytes : 0;
    For (i, 0U, high_bytes) bytes_[offset + i] = fifth_bits(level, 8 * i, 1);
    For (i, 0U, 16U) bytes_[offset + high_bytes + i] = (level(i) & 15) | level(i + 16) << 4;
  }

  F32 value(const U32& i) const { return row_.load<float>(first_ + i)[0]; }

  /// The first of those that lie farthest from zero.
  F32 extreme(const U32& first, unsigned count) const {
    F32 found = 0;
    For (i, first, first + count) found = select(abs(value(i)) > abs(found), value(i), found);
    return found;
  }

  /// Gives the value as it is stored.
  F32 put_half(unsigned offset, const F32& number) const {
    const F16 half = number;
    bytes_[offset] = bit_cast<std::uint16_t>(half);
    bytes_[offset + 1] = bit_cast<std::uint16_t>(half) >> 8;
    return half;
  }

  /// Rounds numbers to multiples of a unit, which it stores. Gives the factors.
  Array<int> six_bits(Array<float>& numbers, unsigned offset) const {
    const F32 unit = put_half(offset, reduce_max(load(numbers, 0, Width{numbers.size()})) / 63);
    Array<int> codes(numbers.size());
    For (i, 0U, numbers.size()) {
      codes[i] = nearest(numbers[i] * inverse(unit), 0, 63);
      numbers[i] = unit * codes[i];
    }
    return codes;
  }

  Line<Input> row_;
  U32 first_;
  Slice<std::uint8_t> bytes_;
};

void quantize_kernel(Slice<std::uint8_t> blocks, Input in, Quantization quantization) {
  const BlockFormat format = block_format(quantization);
  If (global_id() >= blocks.size() / format.bytes) Exit();
  const U32 in_row = Dimensions(in).shape[1] / format.values;
  const Encoder encoder(Line(in, {{global_id() / in_row}}, {1, false}),
                        global_id() % in_row * format.values,
                        blocks.subslice(global_id() * format.bytes, format.bytes));
  switch (quantization) {
    case Quantization::q8_0: return encoder.q8_0();
    case Quantization::q4_0: return encoder.about_zero(16);
    case Quantization::q5_0: return encoder.about_zero(32);
    case Quantization::q4_1: return encoder.from_lowest(16);
    case Quantization::q5_1: return encoder.from_lowest(32);
    case Quantization::q4_k: return encoder.with_minima(15);
    case Quantization::q5_k: return encoder.with_minima(31);
    case Quantization::q6_k: return encoder.q6_k();
  }
}

void dequantize_kernel(Output out, Slice<const std::uint8_t> blocks, Quantization quantization,
                       unsigned lanes) {
  constexpr unsigned length = QuantizedRuns::length;
  const std::vector<U32> shape = Dimensions(out).shape;
  const U32 row = global_id() / (shape[1] / length);
  const U32 run = global_id() % (shape[1] / length);
  If (row >= shape[0]) Exit();
  const Simd<float> values =
      QuantizedView(blocks, quantization, shape[0], shape[1]).runs(row, run).values();
  const Line line(out, {{row}}, {lanes, false});
  for (unsigned i = 0; i < length; i += lanes)
    line.store(run * length + i, permute(values, Simd<unsigned>::iota(Width{lanes}, i)));
}

}  // namespace

QuantizedMatrix::QuantizedMatrix(Buffer<std::uint8_t> blocks, Quantization quantization,
                                 std::size_t rows, std::size_t columns, SourceLocation where)
    : blocks_(std::move(blocks)), quantization_(quantization), rows_(rows), columns_(columns) {
  const BlockFormat format = block_format(quantization);
  const auto refuse_as = [&](const std::string& reason) {
    throw ArgumentError(fmt::format("{}:{}: a {} matrix of {} by {} {}", where.file, where.line,
                                    format.name, rows, columns, reason));
  };
  if (columns % format.values != 0)
    refuse_as(fmt::format("has rows that are not whole blocks of {}", format.values));
  if (std::max(rows, columns) > UINT32_MAX || blocks_.size() > UINT32_MAX)
    refuse_as("is too large: it must have under 4 GiB");
  const std::size_t bytes = rows * (columns / format.values) * format.bytes;
  if (blocks_.size() != bytes)
    refuse_as(fmt::format("needs {} bytes, but its buffer has {}", bytes, blocks_.size()));
}

QuantizedMatrix quantize(const Context& context, const AnyTensor& in, Quantization quantization) {
  const Operand values = in;
  require_floats(context, "quantize", {&values});
  if (values.rank() != 2) refuse(context, "quantize takes a matrix, not {}", values.text());
  const BlockFormat format = block_format(quantization);
  const std::size_t count = count_of(values) / format.values;
  QuantizedMatrix matrix(
      context.device().alloc_uninitialized<std::uint8_t>(count * format.bytes, context.where()),
      quantization, values.shape[0], values.shape[1], context.where());
  // Other programs get the same bytes only if nothing is fused.
  context.launch(quantize_kernel,
                 grid_of(divide_up(count, block_threads), block_threads).with(Math::strict),
                 matrix.blocks(), values.argument(), quantization);
  return matrix;
}

void dequantize(const Context& context, const AnyTensor& out, const QuantizedMatrix& in) {
  const Operand values = out;
  require_floats(context, "dequantize", {&values});
  if (values.shape != Sizes{in.rows(), in.columns()}) {
    refuse(context, "dequantize of {}[{}, {}] does not fit an output of {}",
           block_format(in.quantization()).name, in.rows(), in.columns(), values.text());
  }
  require_distinct(context, "dequantize", values);
  const Operand blocks = apart_from(context, values, AnyTensor(in.blocks()));
  const std::size_t runs = count_of(values) / QuantizedRuns::length;
  context.launch(dequantize_kernel, grid_of(divide_up(runs, block_threads), block_threads),
                 values.argument(), Buffer<std::uint8_t>(blocks.span), in.quantization(),
                 vectors_for(context.features(), {&values}, QuantizedRuns::length).lanes);
}

}  // namespace tessel::kernels
