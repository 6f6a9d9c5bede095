// Random kernels against their evaluation on the host. TESSEL_RANDOM_SEEDS says how many are run,
// from TESSEL_RANDOM_FIRST_SEED on.
#include <fmt/format.h>

#include <typeinfo>

#include "conformance/random/arithmetic.hpp"
#include "conformance/seeds.hpp"
#include "lang/tracer.hpp"

namespace tessel::test::fuzz {
namespace {

template <class T>
using BufferOf = Buffer<T>;
using AnyBuffer = ForEachType<std::variant, BufferOf, Record>;

const Program* launched = nullptr;

/// Each launch has a ticket of its own, so the warning about recompiling is expected here.
void kernel(u64 /*ticket*/, bool optimizes, const std::vector<AnySlice>& buffers, U32 small_value,
            U32 near_wrap_value) {
  lang::Tracer::current().interface().optimizes = optimizes;
  trace(*launched, buffers, small_value, near_wrap_value);
}

Contents run(const Device& device, const Program& program, bool optimizes, const Contents& before) {
  static u64 ticket = 0;
  std::vector<Buffer<u8>> raw;
  std::vector<AnyBuffer> buffers;
  for (std::size_t m = 0; m < before.size(); ++m) {
    const auto as = [&]<class T>(T) -> AnyBuffer { return raw[m].as<T>(); };
    const std::optional<Type> type = program.memories[m].type;
    raw.push_back(device.upload(before[m]));
    buffers.push_back(type ? with_type(*type, as) : as(Record{}));
  }
  const Grid grid{.blocks = {program.blocks},
                  .threads = {program.shape[0], program.shape[1], program.shape[2]},
                  .math = Math::strict};
  launched = &program;
  device.launch(kernel, grid, ++ticket, optimizes, buffers, program.small, program.near_wrap);
  launched = nullptr;
  Contents after;
  for (const Buffer<u8>& buffer : raw) after.push_back(buffer.read());
  return after;
}

/// Any NaN matches any other.
std::string first_difference(const Program& program, const Contents& actual,
                             const Contents& expected) {
  for (std::size_t m = 0; m < actual.size(); ++m) {
    if (actual[m] == expected[m]) continue;
    for (const Cell& cell : cells_of(program.memories[m])) {
      const u64 found = cell.read(actual[m]);
      const u64 wanted = cell.read(expected[m]);
      const auto is_nan = [&](u64 bits) { return compute(Op::not_equal, cell.type, bits, bits); };
      if (found == wanted || (is_nan(found) && is_nan(wanted))) continue;
      return fmt::format("the {} at byte {} of m{} is {:#x}, not {:#x}", type_name(cell.type),
                         cell.offset, m, found, wanted);
    }
  }
  return "";
}

struct Verdict {
  /// "right", "wrong", or the type of an exception.
  std::string kind;
  std::string detail = {};
};

Verdict judge(const Device& device, const Program& program, bool optimizes,
              const Contents& before) try {
  const Evaluation expected = evaluate(program, before);
  const std::string difference =
      first_difference(program, run(device, program, optimizes, before), expected.buffers);
  return {difference.empty() ? "right" : "wrong", difference};
} catch (const std::exception& error) {
  return {typeid(error).name(), error.what()};
}

/// Whether the manual lets the device differ from the host on a number that the program meets.
bool is_left_open(const Device& device, const Evaluation& met) {
  return (met.has_subnormal && !device.features().subnormals) ||
         (met.has_infinity_or_nan && device.name().starts_with("webgpu"));
}

void expect_all_match(const Device& device, decltype(generate)* make,
                      const std::vector<u64>& chosen) {
  for (const u64 seed : chosen) {
    const Program program = make(seed, device.features());
    const Contents before = initial_contents(program, seed, device.features());
    for (const bool optimizes : {true, false}) {
      const auto verdict_on = [&](const Program& p) { return judge(device, p, optimizes, before); };
      const std::string kind = verdict_on(program).kind;
      if (kind == "right") continue;
      const Program least =
          shrink(program, [&](const Program& edited) { return verdict_on(edited).kind == kind; });
      const std::string report = fmt::format(
          "TESSEL_RANDOM_FIRST_SEED={} TESSEL_RANDOM_SEEDS=1, with the optimiser {}: {}\n{}", seed,
          optimizes ? "on" : "off", verdict_on(least).detail, to_source(least));
      ASSERT_TRUE(kind == "wrong" && is_left_open(device, evaluate(least, before))) << report;
      fmt::print("This device may differ here: {}", report);
      has_or_skip(false, "defined result for one of the seeds");
      break;
    }
  }
}

}  // namespace

TEST_P(Conformance, RandomKernelsMatchTheHost) { expect_all_match(device, generate, seeds(40)); }

/// On an H100 these met faults that need much of the kernel around them.
TEST_P(Conformance, SeedsThatMetFaultsOfDriversMatchTheHost) {
  expect_all_match(device, generate, {10204, 10963});
}

TEST_P(Conformance, RandomKernelsOfSmallIntegersMatchTheHost) {
  expect_all_match(device, generate_ranges, seeds(10));
}

TEST(RandomKernels, AFailureShrinksToAFewLines) {
  const Features features{.warp_size = 32};
  // Stands for a device whose left shifts go right.
  const std::function<void(std::vector<Expression>&)> spoil = [&](std::vector<Expression>& all) {
    for (Expression& e : all) {
      if (e.op == Op::shift_left) e.op = Op::shift_right;
      spoil(e.operands);
    }
  };
  const std::function<void(Body&)> spoil_all = [&](Body& body) {
    for (Statement& s : body) {
      spoil(s.operands);
      spoil_all(s.body);
      spoil_all(s.otherwise);
    }
  };
  for (u64 seed = 0;; ++seed) {
    const Program program = generate(seed, features);
    const Contents before = initial_contents(program, seed, features);
    const auto fails = [&](const Program& right) {
      Program wrong = right;
      spoil_all(wrong.body);
      try {
        return evaluate(wrong, before).buffers != evaluate(right, before).buffers;
      } catch (const std::logic_error&) {
        return false;
      }
    };
    if (!fails(program)) continue;
    const std::string text = to_source(shrink(program, fails));
    EXPECT_GT(std::ranges::count(to_source(program), '\n'), 20);
    EXPECT_LE(std::ranges::count(text, '\n'), 8) << text;
    return expect_mentions(text, {" << "});
  }
}

}  // namespace tessel::test::fuzz
