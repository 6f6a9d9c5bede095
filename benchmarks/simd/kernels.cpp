#include "simd/kernels.hpp"

namespace bench::simd {
namespace {

using namespace tessel;

/// What every kernel takes. Each is a thread of its own, and sees one chunk.
struct Task {
  Slice<const float> a;
  Slice<const float> b;
  Slice<float> elements;
  Slice<std::uint32_t> words;
};

template <MaybeConstStorable T, MaybeConstStorable From>
auto chunk_of(const Slice<From>& whole) {
  const auto typed = whole.template as<T>();
  const U32 length = typed.size() / chunks;
  return typed.subslice(block_id() * length, length);
}

/// The lanes of one register.
template <Element T>
unsigned lanes() {
  return features().simd_bytes / sizeof(T);
}

void dot(const Task& task) {
  const auto a = chunk_of<float>(task.a);
  const auto b = chunk_of<float>(task.b);
  const unsigned step = unrolling * lanes<float>();
  Simd<float> sums(Width{step});
  For (i, 0U, a.size(), step) sums += load(a, i, Width{step}) * load(b, i, Width{step});
  task.words[block_id()] = bit_cast<std::uint32_t>(reduce_sum(sums));
}

void filter(const Task& task) {
  const auto in = chunk_of<float>(task.a);
  const auto out = chunk_of<float>(task.elements);
  U32 kept;
  For (i, 0U, in.size(), lanes<float>()) {
    const auto values = load(in, i, Width{lanes<float>()});
    store(out, kept, compress(values, values > threshold));
    kept += count(values > threshold);
  }
  task.words[block_id()] = kept;
}

void search(const Task& task) {
  const auto text = chunk_of<std::uint8_t>(task.a);
  const unsigned step = unrolling * lanes<std::uint8_t>();
  U32 found = text.size();
  For (i, 0U, text.size(), step) {
    const auto matches = load(text, i, Width{step}) == needle;
    If (any(matches)) {
      found = i + first_set(matches);
      Break();
    }
  }
  task.words[block_id()] = found;
}

void blend(const Task& task) {
  const auto a = chunk_of<std::uint8_t>(task.a);
  const auto b = chunk_of<std::uint8_t>(task.b);
  const auto out = chunk_of<std::uint8_t>(task.elements);
  const Width width{lanes<std::uint8_t>()};
  For (i, 0U, a.size(), lanes<std::uint8_t>()) {
    const auto faded = cast<std::uint8_t>(load(b, i, width) * opacity >> 8);
    store(out, i, add_sat(load(a, i, width), faded));
  }
}

void dot_int8(const Task& task) {
  const auto a = chunk_of<std::int8_t>(task.a);
  const auto b = chunk_of<std::int8_t>(task.b);
  const unsigned step = unrolling * lanes<std::int8_t>();
  Simd<int> sums(Width{step / 4});
  For (i, 0U, a.size(), step) sums = dot4(load(a, i, Width{step}), load(b, i, Width{step}), sums);
  task.words[block_id()] = reduce_sum(sums);
}

void transpose(const Task& task) {
  const auto in = chunk_of<float>(task.a);
  const auto out = chunk_of<float>(task.elements);
  For (i, 0U, in.size(), 64) {
    const Simd<float, 64> block = load<64>(in, i);
    Simd<float, 64> turned;
    Unroll (row, 0, 8) as_matrix<8, 8>(turned).row(row) = as_matrix<8, 8>(block).column(row);
    store(out, i, turned);
  }
}

/// A bitonic network on each eight lanes. In a stage, a lane meets the one whose number differs in
/// the given bits, and the lower of the two takes the minimum.
void sort(const Task& task) {
  const auto in = chunk_of<int>(task.a);
  const auto out = chunk_of<int>(task.elements);
  const Width width{lanes<int>()};
  const auto lane = Simd<unsigned>::iota(width);
  For (i, 0U, in.size(), lanes<int>()) {
    auto keys = load(in, i, width);
    for (const unsigned bits : {1U, 3U, 1U, 7U, 2U, 1U}) {
      const auto other = permute(keys, lane ^ bits);
      keys = select(lane < (lane ^ bits), min(keys, other), max(keys, other));
    }
    store(out, i, keys);
  }
}

constexpr std::array<void (*)(const Task&), case_names.size()> kernels = {
    dot, filter, search, blend, dot_int8, transpose, sort};

auto arguments_for(const Device& device, const Problem& problem) {
  return std::tuple(device.upload(problem.a.values()), device.upload(problem.b.values()),
                    device.alloc<float>(problem.a.values().size()),
                    device.alloc<std::uint32_t>(chunks));
}

}  // namespace

Contender tessel_contender(const Device& device, const Problem& problem, Bounds bounds) {
  const auto buffers = arguments_for(device, problem);
  const auto kernel = kernels.at(static_cast<std::size_t>(problem.id));
  return {{[=] { device.launch(kernel, Grid{.blocks = {chunks}, .bounds = bounds}, buffers); },
           [=] { device.sync(); }},
          [=] { return Output{std::get<2>(buffers).read(), std::get<3>(buffers).read()}; }};
}

std::string tessel_code(const Target& target, const Device& device, const Problem& problem,
                        Bounds bounds) {
  return emit(target, kernels.at(static_cast<std::size_t>(problem.id)),
              Grid{.blocks = {chunks}, .bounds = bounds}, arguments_for(device, problem));
}

}  // namespace bench::simd
