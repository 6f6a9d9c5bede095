#include "targets/spirv/spirv.hpp"

namespace tessel::spirv {
namespace {

using namespace ir;

constexpr unsigned emulated_warp_size = 32;

bool has(const Node& node, const Abilities& abilities) {
  const Op op = node.op;
  if (op == Op::dot4) return abilities.dot_product;
  if (op == Op::atomic_update) {
    if (node.type.is_integer()) return true;
    return node.get<Atomic>().combine == Op::fadd &&
           (node.type == f32 ? abilities.atomic_add_f32 : abilities.atomic_add_f64);
  }
  if (!abilities.float16 || node.operands.empty()) return false;
  const Type from = node.operand(0)->type;
  if (op == Op::fconvert)
    return (from == f16 && node.type == f32) || (from == f32 && node.type == f16);
  const bool is_basic = (op >= Op::fadd && op <= Op::fmul) || (op >= Op::fma && op <= Op::fabs);
  return from == f16 && (is_basic || is_comparison(op));
}

}  // namespace

Abilities typical_abilities() { return {.subgroup_size = 32, .float64 = true, .atomics64 = true}; }

Profile profile(const Abilities& abilities) {
  const bool has_subgroups = abilities.subgroup_size != 0;
  unsigned matrix_formats = 0;
  for (const MatrixUnit& unit : abilities.matrix_units)
    matrix_formats |= 1U << static_cast<unsigned>(unit.format);
  return {.features = {.warp_size = has_subgroups ? abilities.subgroup_size : emulated_warp_size,
                       .max_block_extent = {1024, 1024, 1024},
                       .max_shared_bytes = std::size_t{32} << 10,
                       .float64 = abilities.float64,
                       .atomics64 = abilities.atomics64,
                       .subnormals = abilities.keeps_subnormals32 &&
                                     (abilities.keeps_subnormals64 || !abilities.float64),
                       .matrix_formats = matrix_formats},
          .has = [abilities](const Node& node) { return has(node, abilities); },
          .estimate_bits = abilities.has_cuda_estimates ? 22U : 20U,
          .transcendental_estimates = abilities.has_cuda_estimates,
          .fuses = false,
          .divides_exactly = false,
          .shader = ShaderProfile{.has_subgroups = has_subgroups,
                                  .has_reductions = has_subgroups,
                                  .has_addresses = true,
                                  .has_all_widths = true},
          .matrix_units = abilities.matrix_units,
          .merged_access_bytes = 16,
          .reduces_addresses = true,
          .unroll_factor = 8,
          .driver = abilities.driver};
}

bool pushes_words(const Function& kernel, const Abilities& abilities) {
  return 4 * kernel.interface.words.size() <= abilities.push_constant_bytes;
}

}  // namespace tessel::spirv
