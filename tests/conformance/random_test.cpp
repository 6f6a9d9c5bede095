// Random kernels against their evaluation on the host. TESSEL_RANDOM_SEEDS says how many are run,
// from TESSEL_RANDOM_FIRST_SEED on.
#include "random_program.hpp"
#include "reference.hpp"
#include "seeds.hpp"

namespace tessel::test::fuzz {
namespace {

template <class T>
using BufferOf = Buffer<T>;
using AnyBuffer = ForEachType<std::variant, BufferOf>;

template <class T>
std::vector<T> typed(const std::vector<u64>& bits) {
  return tabulate<T>(bits.size(), [&](u32 i) { return from_bits<T>(bits[i]); });
}

void expect_same_as_host(const Device& device, const Program& program, u64 seed) {
  const Contents before = initial_contents(program, seed, device.features());
  const Contents after = evaluate(program, before);
  std::vector<AnyBuffer> buffers;
  for (std::size_t m = 0; m < before.size(); ++m) {
    buffers.push_back(with_type(program.memories[m].type, [&]<class T>(T) -> AnyBuffer {
      return reference::upload(device, typed<T>(before[m]));
    }));
  }
  const Grid grid{.blocks = {program.blocks},
                  .threads = {program.shape[0], program.shape[1], program.shape[2]},
                  .math = Math::strict};
  device.launch(kernel, grid, seed, buffers, program.small, program.near_wrap);
  for (std::size_t m = 0; m < buffers.size(); ++m) {
    const auto compare = [&]<class T>(const Buffer<T>& buffer) {
      expect_holds(buffer, typed<T>(after[m]), 'm' + std::to_string(m));
    };
    std::visit(compare, buffers[m]);
  }
}

}  // namespace

// Its seed is a trace-time value, so the warning about recompiling is expected here.
TEST_P(Conformance, RandomKernelsMatchTheHost) {
  for (const u64 seed : seeds(150)) {
    const Program program = generate(seed, device.features());
    EXPECT_NO_THROW(expect_same_as_host(device, program, seed));
    ASSERT_FALSE(HasFailure()) << "TESSEL_RANDOM_FIRST_SEED=" << seed << " TESSEL_RANDOM_SEEDS=1\n"
                               << to_source(program);
  }
}

}  // namespace tessel::test::fuzz
