#include "runtime/calibration.hpp"

#include <random>

#include "ir/builder.hpp"
#include "ir/fold.hpp"
#include "lower/pipeline.hpp"
#include "runtime/work_memory.hpp"
#include "support/float_environment.hpp"

namespace tessel::runtime {
namespace {

using namespace ir;

/// A tenth or more of the results of an unfused or estimated operation are wrong.
constexpr std::uint32_t threads = 64;
constexpr std::uint32_t blocks = 16;

struct Trial {
  Op op;
  Type type;
  std::size_t operand_count;
};

/// Each thread has a sample for each trial: the operands, and then room for the result.
using Sample = std::array<std::uint64_t, 4>;
constexpr std::size_t result = 3;

Function kernel_for(const std::vector<Trial>& trials, unsigned warp_size) {
  Interface interface;
  interface.block = {threads, 1, 1};
  interface.warp_size = warp_size;
  interface.add_memory({.alignment = 8, .slot = report_slot, .contents = {}});
  const unsigned buffer =
      interface.add_memory({.alignment = 8, .slot = interface.slot_count++, .contents = {}});
  Function kernel(std::move(interface));
  Builder b(kernel);
  Node* thread = b.binary(Op::add, b.binary(Op::mul, b.make(Op::block_id, i32, {}), threads),
                          b.make(Op::thread_id, i32, {}));
  const Stride stride{static_cast<std::uint16_t>(trials.size() * sizeof(Sample)), 0};
  Node* sample =
      b.make(Op::offset, Type::address_in(buffer), {b.base(buffer), thread}, encode(stride));
  for (const auto& [op, type, operand_count] : trials) {
    const std::uint64_t access = encode(Access{type.bytes()});
    Values operands;
    for (std::int64_t at = 0; operands.size() < operand_count; at += 8) {
      operands.push_back(b.make(Op::load, type, {b.displace(sample, at)}, access));
    }
    b.make(Op::store, none, {b.displace(sample, 8 * result), b.make(op, type, operands)}, access);
    sample = b.displace(sample, sizeof(Sample));
  }
  return kernel;
}

void run(Backend& backend, const Function& kernel, std::vector<Sample>& samples) {
  const std::size_t bytes = samples.size() * sizeof(Sample);
  const std::unique_ptr<Program> program = backend.load(kernel);
  const std::unique_ptr<Queue> queue = backend.new_queue();
  const WorkMemory memory(backend, *queue, bytes, "a trial of its arithmetic");
  std::vector<std::uint64_t> slots(kernel.interface.slot_count);
  slots[first_argument_slot] = memory.address();
  queue->upload(memory.address(), samples.data(), bytes);
  queue->launch(*program, {blocks, 1, 1}, slots);
  queue->download(samples.data(), memory.address(), bytes);
}

}  // namespace

void calibrate(Backend& backend, Profile& profile) {
  const StandardFloatEnvironment environment;
  std::vector<Trial> trials;
  for (const Type type : {f32, f64}) {
    if (type == f64 && !profile.features.float64) continue;
    trials.insert(trials.end(), {{Op::fma, type, 3}, {Op::fdiv, type, 2}, {Op::sqrt, type, 1}});
  }
  std::vector<Sample> samples(trials.size() * threads * blocks);
  std::seed_seq seed;
  std::mt19937_64 random(seed);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    for (std::uint64_t& bits : samples[i]) {
      bits = float_bits(trials[i % trials.size()].type,
                        std::uniform_real_distribution(1.0, 4.0)(random));
    }
  }

  profile.fuses = profile.divides_exactly = true;
  run(backend, lower::fit_to(profile, kernel_for(trials, profile.features.warp_size)), samples);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto& [op, type, operand_count] = trials[i % trials.size()];
    const bool is_right =
        fold(op, type, type, std::span(samples[i]).first(operand_count)) == samples[i][result];
    (op == Op::fma ? profile.fuses : profile.divides_exactly) &= is_right;
  }
}

}  // namespace tessel::runtime
