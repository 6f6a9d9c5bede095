#include "targets/ptx/architecture.hpp"

#include <algorithm>
#include <array>

#include "support/failure.hpp"
#include "targets/ptx/ptx.hpp"

namespace tessel::nvptx {
namespace {

using namespace ir;

/// Newest first.
constexpr std::array<Architecture, 8> architectures = {{{120, 87, 99, 170, 32},
                                                        {100, 86, 227, 148, 180},
                                                        {90, 78, 227, 132, 80},
                                                        {89, 78, 99, 128, 24},
                                                        {87, 74, 163, 16, 32},
                                                        {86, 71, 99, 82, 24},
                                                        {80, 70, 163, 108, 40},
                                                        {oldest_capability, 63, 64, 40, 16}}};

bool has_conversion(const Node& node, unsigned capability) {
  const Type from = node.operand(0)->type;
  if (node.op == Op::bitcast || (from != bf16 && node.type != bf16)) return true;
  return node.op == Op::fconvert && (node.type == f32 || (from == f32 && capability >= 80));
}

bool has_small_float_arithmetic(Op op, Type type, unsigned capability) {
  if (op == Op::fneg || op == Op::fabs) return true;
  const bool is_basic =
      op == Op::fadd || op == Op::fsub || op == Op::fmul || op == Op::fma || is_comparison(op);
  return is_basic && (type == f16 || capability >= 90);
}

unsigned matrix_formats(unsigned capability) {
  const auto bit = [](MatrixFormat format) { return 1U << static_cast<unsigned>(format); };
  using enum MatrixFormat;
  return bit(f16) | (capability >= 80 ? bit(bf16) | bit(tf32) | bit(i8) | bit(u8) : 0) |
         (capability >= 89 ? bit(e4m3) | bit(e5m2) : 0);
}

bool has(const Node& node, unsigned capability) {
  switch (node.op) {
    case Op::load: return node.get<Access>().alignment >= node.type.bytes();
    case Op::store: return node.get<Access>().alignment >= node.operand(1)->type.bytes();
    case Op::atomic_update: return node.type.is_integer() || node.get<Atomic>().combine == Op::fadd;
    case Op::dot4: return true;
    case Op::uadd_saturate:
    case Op::sadd_saturate:
    case Op::usub_saturate:
    case Op::ssub_saturate: return false;
    default: break;
  }
  if (node.op >= Op::round && node.op <= Op::ldexp) return false;
  if (info(node.op).signature == Signature::conversion) return has_conversion(node, capability);
  const bool is_small = !node.operands.empty() && node.operand(0)->type.is_small_float();
  return !is_small || has_small_float_arithmetic(node.op, node.operand(0)->type, capability);
}

}  // namespace

const Architecture& architecture_for(unsigned capability) {
  const auto* found = std::ranges::find_if(
      architectures, [&](const Architecture& known) { return known.capability <= capability; });
  if (found == architectures.end()) {
    fail<ArgumentError>({}, "compute capability {} is too old; PTX is written for {} and later",
                        capability, oldest_capability);
  }
  return *found;
}

Profile profile(unsigned capability) {
  const Architecture& architecture = architecture_for(capability);
  return {.features = {.warp_size = warp_size,
                       .processor_count = architecture.processor_count,
                       .max_block_extent = {1024, 1024, 64},
                       .max_grid_extent = {0x7fffffff, 0xffff, 0xffff},
                       .max_shared_bytes = architecture.shared_kibibytes << 10,
                       .memory_bytes = architecture.memory_gibibytes << 30,
                       .forward_progress = true,
                       .matrix_formats = matrix_formats(capability),
                       .async_copies = capability >= 80,
                       .bulk_copies = capability >= 90,
                       .warp_groups = capability == 90,
                       .max_cluster_blocks = capability >= 90 ? 8U : 1U,
                       .ptx_capability = architecture.capability},
          .has = [capability](const Node& node) { return has(node, capability); },
          .estimate_bits = 22,
          .transcendental_estimates = true,
          .merged_access_bytes = 16,
          .reduces_addresses = true,
          .unroll_factor = 8,
          .driver = KnownDriver::nvidia};
}

}  // namespace tessel::nvptx
