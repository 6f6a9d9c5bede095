#include "scaling/shapes.hpp"

#include <array>
#include <vector>

namespace bench {
namespace {

using namespace tessel;
using In = Slice<const float>;
using Out = Slice<float>;

// Each round has 25 loads, stores, operators, branches and loops, and needs the one before it.
void mixed(In in, Out out, U32 count, unsigned operations) {
  constexpr unsigned operations_per_round = 25;
  U32 i = global_id();
  U32 hash = i;
  F32 x = 0;
  F32 y = 1;
  for (unsigned round = 0; round < operations / operations_per_round; ++round) {
    hash = (hash ^ (hash >> 7)) * 0x9e3779b1U + round;
    x = x * 0.5f + in[i + round];
    If (x > y) {
      y = min(y + x, in[hash & 1023]);
    } else {
      x = abs(x - y);
    }
    For (k, 0, count) y = y * x + cast<float>(k);
    out[i + round] = x * y - 1;
  }
}

/// Calls `step(x, number)` that many times, with an `x` that comes from memory and goes there.
template <std::invocable<F32&, unsigned> Step>
void chain(const In& in, const Out& out, unsigned count, const Step& step) {
  F32 x = in[global_id()];
  for (unsigned number = 0; number < count; ++number) step(x, number);
  out[global_id()] = x;
}

void arithmetic(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [](F32& x, unsigned number) { x = x * x + number; });
}

void sums(In /*in*/, Out out, U32 bound, unsigned count) {
  U32 sum = global_id();
  for (unsigned number = 0; number < count; ++number) sum += (bound ^ number) + number;
  out[global_id()] = cast<float>(sum);
}

void copies(In in, Out out, U32 /*bound*/, unsigned count) {
  const U32 first = global_id() * count;
  for (unsigned number = 0; number < count; ++number) out[first + number] = in[first + number];
}

void gathers(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [&](F32& x, unsigned) { x = in[cast<std::uint32_t>(x)]; });
}

void branches(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [&](F32& x, unsigned number) {
    If (x > number) out[number] = x;
  });
}

void exits(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [&](F32& x, unsigned number) {
    If (x == number) Exit();
    x *= x;
  });
}

void loops(In in, Out out, U32 bound, unsigned count) {
  chain(in, out, count, [&](F32& x, unsigned) {
    For (i, 0, bound) x += in[i];
  });
}

/// Each is carried by one loop, changed in a branch of its own, and needs the one after it.
void variables(In in, Out out, U32 bound, unsigned count) {
  std::vector<F32> all(count + 1, F32(0));
  For (i, 0, bound) {
    for (unsigned number = 0; number < count; ++number) {
      If (i != number) all[number] += all[number + 1];
    }
    all.back() = in[i + thread_id()];
  }
  out[global_id()] = all.front();
}

void arrays(In in, Out out, U32 bound, unsigned count) {
  chain(in, out, count, [&](F32& x, unsigned number) {
    Array<float> values(2);
    values[number % 2] = x;
    x += values[(bound + number) % 2];
  });
}

void tables(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [](F32& x, unsigned number) {
    x += Constant<unsigned>(std::array{number, 1U})[cast<std::uint32_t>(x) % 2];
  });
}

void barriers(In in, Out out, U32 /*bound*/, unsigned count) {
  const Shared<float> shared(2 * block_size());
  chain(in, out, count, [&](F32& x, unsigned number) {
    const unsigned half = number % 2 * block_size();
    shared[half + thread_id()] = x;
    barrier();
    x += shared[half + (thread_id() ^ 1)];
  });
}

void warp_sums(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [](F32& x, unsigned) { x += warp_sum(x); });
}

void atomics(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [&](F32& x, unsigned number) { x = atomic_add(out[number], x); });
}

void functions(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [](F32& x, unsigned) { x = log(x); });
}

void checks(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, count, [](F32& x, unsigned number) {
    check(x != number, "x is {} in step " + std::to_string(number), x);
    x *= x;
  });
}

void nest(const In& in, F32& x, const U32& bound, unsigned depth) {
  if (depth == 0) return;
  If (x > depth) {
    For (i, 0, bound) {
      x += in[i];
      nest(in, x, bound, depth - 1);
    }
  }
}

void nesting(In in, Out out, U32 bound, unsigned count) {
  chain(in, out, 1, [&](F32& x, unsigned) { nest(in, x, bound, count); });
}

void jumps(In in, Out out, U32 /*bound*/, unsigned count) {
  chain(in, out, 1, [&](F32& x, unsigned) {
    Unroll (number, 0U, count) {
      If (x > number) Break();
      x *= x;
    }
  });
}

constexpr KernelShape shapes[] = {
    {"mixed", 100'000, mixed},       {"arithmetic", 50'000, arithmetic},
    {"sums", 50'000, sums},          {"copies", 10'000, copies},
    {"gathers", 10'000, gathers},    {"branches", 10'000, branches},
    {"exits", 10'000, exits},        {"loops", 2'000, loops},
    {"variables", 2'000, variables}, {"arrays", 5'000, arrays},
    {"tables", 5'000, tables},       {"barriers", 5'000, barriers},
    {"warp-sums", 2'000, warp_sums}, {"atomics", 5'000, atomics},
    {"functions", 2'000, functions}, {"checks", 10'000, checks},
    {"nesting", 300, nesting},       {"jumps", 1'000, jumps}};

}  // namespace

std::span<const KernelShape> kernel_shapes() { return shapes; }

}  // namespace bench
