#include <tessel/lang/quantized.hpp>

#include <functional>

#include <tessel/lang/bits.hpp>
#include <tessel/lang/block_fields.hpp>
#include <tessel/lang/inline_ptx.hpp>
#include <tessel/lang/simd_views.hpp>

#include "lang/matrix/state.hpp"

namespace tessel {
namespace {

using namespace detail::block_fields;

constexpr unsigned run_length = QuantizedRuns::length;
constexpr unsigned run_words = run_length / 4;

/// Levels are taken apart four at a time.
using Words = Simd<std::uint32_t>;
constexpr std::uint32_t in_each_byte(std::uint32_t byte) { return byte * 0x01010101; }

/// One run, and the bytes of its block.
struct Place {
  U32 byte(const U32& offset) const { return bytes[{first + offset, where}]; }
  F16 half(unsigned offset) const { return bytes.as<Half>()[{(first + offset) / 2, where}]; }

  /// Blocks lie only at even places. A GPU takes the words around a run, and shifts them.
  Words words(const U32& offset) const {
    const U32 at = first + offset;
    if (features().simd_registers != 0)
      return bit_cast_view<std::uint32_t>(load(bytes, {at, where}, Width{run_length}));
    const auto word = [&](unsigned i) -> U32 {
      if (i < run_words) return bytes.as<std::uint32_t>()[{at / 4 + i, where}];
      return bytes.as<std::uint16_t>()[{at / 2 + (run_length / 2 - 1), where}];
    };
    Words all(Width{run_words});
    for (unsigned i = 0; i < run_words; ++i)
      all[i] = select(at % 4 == 0U, word(i), word(i) >> 16 | word(i + 1) << 16);
    return all;
  }

  /// The byte of the value that is wanted, and then that of its partner.
  U32 own_bytes(const U32& offset) const {
    if (!is_pair) return byte(offset + *value);
    return bytes.as<std::uint16_t>()[{(first + offset + *value) / 2, where}];
  }

  Slice<const std::uint8_t> bytes;
  U32 first;
  /// Within the block.
  U32 run;
  /// If only one value of the run is wanted.
  std::optional<U32> value;
  SourceLocation where;
  /// Whether that value is at an even place, and the next is wanted too.
  bool is_pair = false;
};

class Decoder {
 public:
  explicit Decoder(std::vector<Place> places) : places_(std::move(places)) {}

  Words levels(Quantization quantization) const {
    const auto part = [](const U32& run) { return run % 2 * run_length; };
    const auto nibbles = [&](const Offset& offset, const Offset& which) {
      return read(offset) >> (4 * spread(which)) & in_each_byte(15);
    };
    const auto nibbles_from = [&](unsigned first) {
      return nibbles([&](const U32& run) { return first + run / 4 * 32 + part(run); },
                     [](const U32& run) { return run / 2 % 2; });
    };
    const unsigned last_bytes = block_format(quantization).bytes - run_length;
    const auto last_nibbles = [&] {
      return nibbles([&](const U32&) { return last_bytes; }, [](const U32& run) { return run; });
    };
    switch (quantization) {
      case Quantization::q8_0:
        return read([&](const U32& run) { return q8_0_levels_at + part(run); }) ^ in_each_byte(128);
      case Quantization::q4_0:
      case Quantization::q4_1: return last_nibbles();
      case Quantization::q5_0:
      case Quantization::q5_1:
        return last_nibbles() | packed_fifth_bits(last_bytes - fifth_bit_bytes);
      case Quantization::q4_k: return nibbles_from(q4_k_nibbles_at);
      case Quantization::q5_k: {
        const Words high = read([&](const U32& run) { return q5_k_fifth_bits_at + part(run); }) >>
                           spread([](const U32& run) { return run / 2; });
        return nibbles_from(q5_k_nibbles_at) | (high << 4 & in_each_byte(16));
      }
      case Quantization::q6_k: break;
    }
    const Words high =
        read([&](const U32& run) { return q6_k_high_bits_at + run / 8 * 32 + part(run); }) >>
        spread([](const U32& run) { return run / 2 % 4 * 2; });
    return nibbles([](const U32& run) { return run / 8 * 64 + run % 4 * run_length; },
                   [](const U32& run) { return run / 4 % 2; }) |
           (high << 4 & in_each_byte(48));
  }

  Simd<float> scales(Quantization quantization) const {
    if (has_six_bits(quantization)) return halves(scale_at) * six_bits(0);
    if (quantization != Quantization::q6_k) return halves(scale_at);
    return halves(q6_k_unit_at) *
           each<std::int8_t>([](const Place& at) { return at.byte(q6_k_scales_at + at.run); });
  }

  Simd<float> minima(Quantization quantization) const {
    if (has_six_bits(quantization)) return halves(minimum_at) * six_bits(1);
    return block_format(quantization).has_minima ? -halves(minimum_at) : Simd<float>(count());
  }

 private:
  using Offset = std::function<U32(const U32& run)>;

  static bool has_six_bits(Quantization quantization) {
    return quantization == Quantization::q4_k || quantization == Quantization::q5_k;
  }

  Width count() const { return Width{static_cast<unsigned>(places_.size())}; }

  template <Element T, std::invocable<Place> Of>
  Simd<T> each(const Of& of) const {
    Simd<T> all(count());
    for (unsigned i = 0; i < places_.size(); ++i) all[i] = of(places_[i]);
    return all;
  }

  Simd<float> halves(unsigned offset) const {
    return each<Half>([&](const Place& at) { return at.half(offset); });
  }

  /// Eight scales and then eight minima share 12 bytes.
  Words six_bits(unsigned which) const {
    return each<std::uint32_t>([&](const Place& at) {
      const U32 own = at.byte(six_bits_at + 4 * which + at.run / 2 % 4);
      const U32 rest = at.byte(six_bit_nibbles_at + at.run / 2 % 4) >> 4 * which;
      return select(at.run < 8, own & 63, (rest & 15) | own >> 6 << 4);
    });
  }

  /// A bit for each value, in order. A product moves four of them to the bytes of a word.
  Words packed_fifth_bits(unsigned offset) const {
    return joined(
               places_,
               [&](const Place& at) {
                 const U32 bits =
                     at.bytes.as<std::uint16_t>()[{at.first / 2 + offset / 2 + at.run, at.where}];
                 const Words first =
                     at.value ? Words(Width{1}, *at.value) : Words::iota(Width{run_words}) * 4;
                 return (bits >> first & 15) * 0x02040810;
               }) &
           in_each_byte(16);
  }

  static Words joined(std::span<const Place> places, const std::function<Words(const Place&)>& of) {
    if (places.size() == 1) return of(places[0]);
    const std::size_t half = places.size() / 2;
    return concatenate(joined(places.first(half), of), joined(places.subspan(half), of));
  }

  Words read(const Offset& offset) const {
    return joined(places_, [&](const Place& at) {
      return at.value ? Words(Width{1}, at.own_bytes(offset(at.run))) : at.words(offset(at.run));
    });
  }

  Words spread(const Offset& number) const {
    return joined(places_, [&](const Place& at) {
      return Words(Width{at.value ? 1 : run_words}, number(at.run));
    });
  }

  std::vector<Place> places_;
};

Place place_of(const QuantizedView& view, const Slice<const std::uint8_t>& bytes, const U32& row,
               const U32& run, const std::optional<U32>& value, SourceLocation where) {
  using namespace lang;
  Tracer& tracer = Tracer::at(where);
  if (checks_bounds(tracer)) {
    const U64 column = U64(run) * run_length + value.value_or(U32());
    emit_checks(tracer,
                {check_dimension(tracer, {tracer, Operand(row)}, word_of(view.rows()), 0),
                 check_dimension(tracer, {tracer, Operand(column)}, word_of(view.columns()), 1)});
  }
  const BlockFormat format = block_format(view.quantization());
  const unsigned runs = format.values / run_length;
  return {bytes, (row * (view.columns() / format.values) + run / runs) * format.bytes, run % runs,
          value, where};
}

}  // namespace

QuantizedView::QuantizedView(const Slice<const std::uint8_t>& blocks, Quantization quantization,
                             const U32& rows, const U32& columns, SourceLocation where)
    : bytes_(blocks), quantization_(quantization), rows_(rows), columns_(columns) {
  using namespace lang;
  Tracer& tracer = Tracer::at(where);
  if (!checks_bounds(tracer)) return;
  const BlockFormat format = block_format(quantization);
  require(
      tracer, flag_of(columns % format.values == 0U),
      fmt::format("a row of {{}} values is not whole {} blocks of {}", format.name, format.values),
      {{Kind::u32, word_of(columns)}});
  const U64 needed = U64(rows) * (columns / format.values) * format.bytes;
  require(tracer, flag_of(needed <= blocks.size()), "a view needs {} bytes, but its slice has {}",
          {{Kind::u64, read(tracer, needed, Kind::u64)}, {Kind::u32, word_of(blocks.size())}});
}

F32 QuantizedView::operator()(const U32& row, const U32& column, SourceLocation where) const {
  const Decoder decoder(
      {place_of(*this, bytes_, row, column / run_length, column % run_length, where)});
  const U32 stored = decoder.levels(quantization_)[0] & 255;
  const unsigned bias = block_format(quantization_).bias;
  // NVIDIA's GPUs convert integers slowly. The low bits of 2^23 count in ones.
  const F32 level = features().ptx_capability != 0
                        ? bit_cast<float>(stored ^ 0x4b000000) - static_cast<float>(0x800000 + bias)
                        : cast<float>(cast<int>(stored - bias));
  return decoder.scales(quantization_)[0] * level - decoder.minima(quantization_)[0];
}

void QuantizedView::decode(detail::MatrixCore& to, const U32& row, const U32& run,
                           SourceLocation where) const {
  using namespace lang;
  Tracer::at(where);
  const detail::MatrixCore::State& matrix = to.state();
  const Distribution& dealt = matrix.distribution;
  const BlockFormat format = block_format(quantization_);
  // Where the scale is an f16, two values take one product, which rounds as that in f32 would.
  const bool takes_pairs = matrix.storage == detail::MatrixCore::State::Storage::registers &&
                           matrix.format == MatrixFormat::f16 && !dealt.is_transposed &&
                           format.values == format.values_per_scale && !format.has_minima;
  const auto [lane_row, lane_column] = dealt.lane_offsets();
  if (!takes_pairs) {
    Elements values;
    for (unsigned slot = 0; slot < dealt.slots(); ++slot) {
      const auto [down, across] = dealt.origin(slot);
      const F32 value =
          (*this)(row + lane_row + down, run * run_length + lane_column + across, where);
      values.push_back(converted(value, Kind::f32));
    }
    return matrix.write_values(values);
  }
  std::vector<std::pair<U32, F16>> pairs;
  for (unsigned slot = 0; slot < dealt.slots(); slot += 2) {
    const auto [down, across] = dealt.origin(slot);
    auto place = place_of(*this, bytes_, row + lane_row + down, run + across / run_length,
                          lane_column + across % run_length, where);
    place.is_pair = true;
    pairs.emplace_back(Decoder({place}).levels(quantization_)[0], place.half(scale_at));
  }
  for (unsigned i = 0; i < pairs.size(); ++i) {
    // The low bits of an f16 from 1,024 on, whose high byte is 0x64, count in ones.
    const U32 word = inline_ptx<unsigned>(
        "{ .reg .b32 both; prmt.b32 %0, 0x64, %1, 0x0504; sub.rn.f16x2 %0, %0, %3; "
        "mov.b32 both, {%2, %2}; mul.rn.f16x2 %0, %0, both; }",
        pairs[i].first, pairs[i].second, U32((0x6400 + format.bias) * 0x10001));
    emit_native({Instruction::fragment_set}, {matrix.fragment(i), word_of(word)});
  }
}

QuantizedRuns QuantizedView::runs(const U32& row, const U32& first, unsigned count, unsigned step,
                                  SourceLocation where) const {
  if (count == 0 || count > max_simd_lanes / run_length) {
    lang::Tracer::at(where).refuse("1 to {} runs can be taken at once, not {}",
                                   max_simd_lanes / run_length, count);
  }
  std::vector<Place> places;
  places.reserve(count);
  for (unsigned i = 0; i < count; ++i)
    places.push_back(place_of(*this, bytes_, row, first + i * step, {}, where));
  if (features().simd_registers != 0) {
    // An index may wrap, so only an address lets the blocks be constants apart.
    const Slice<const std::uint8_t> rest = bytes_.subslice(places[0].first);
    const unsigned in_block = block_format(quantization_).values / run_length;
    for (unsigned i = 0; i < count; ++i) {
      places[i].bytes = rest;
      places[i].first =
          (first % in_block + i * step) / in_block * block_format(quantization_).bytes;
    }
  }
  const Decoder decoder(std::move(places));
  return {quantization_, bit_cast_view<std::uint8_t>(decoder.levels(quantization_)),
          decoder.scales(quantization_), decoder.minima(quantization_)};
}

Simd<float> QuantizedRuns::values() const {
  const Simd<unsigned> run = Simd<unsigned>::iota(Width{levels.size()}) / length;
  const BlockFormat format = block_format(quantization);
  const Simd<float> scaled = permute(scales, run) * (levels - static_cast<int>(format.bias));
  return format.has_minima ? scaled - permute(minima, run) : scaled;
}

}  // namespace tessel
