#include "lower/shader/shader.hpp"

#include <algorithm>

#include "ir/bindings.hpp"
#include "lower/assembler_faults.hpp"
#include "passes/passes.hpp"
#include "support/failure.hpp"

namespace tessel::lower {
namespace {

using namespace ir;

void check_limits(const Function& kernel, const Features& features) {
  const std::uint64_t shared_bytes = SharedLayout(kernel).bytes;
  const auto buffers = static_cast<unsigned>(std::ranges::count_if(
      bindings_of(kernel), [](const Binding& each) { return each.memory != report_memory; }));
  if (shared_bytes > features.max_shared_bytes) {
    fail<TraceError>({},
                     "with what its warp operations and barriers need here, a kernel's shared "
                     "memory of {} bytes exceeds the {} that the device offers; use a smaller tile",
                     grouped(shared_bytes), grouped(features.max_shared_bytes));
  }
  if (buffers > features.max_buffers) {
    fail<ArgumentError>({},
                        "a kernel's {} buffers exceed the {} that the device offers; write to "
                        "views of one buffer, which count once",
                        buffers, features.max_buffers);
  }
}

}  // namespace

Node* shader::hidden(Builder& builder, Node* value, Hide hide) {
  const Type word = integer_of_width(value->type.bits());
  // There are fewer than 2^31 kernels. Lavapipe compiles anew with the value of a word on which
  // alone a branch depends, so the block's number is mixed in.
  Node* number = builder.binary(Op::bit_and, builder.make(Op::parameter, i32, {}, kernel_slot),
                                builder.make(Op::block_id, i32, {}));
  const bool spreads = hide == Hide::every_bit;
  Node* zero = builder.binary(spreads ? Op::ashr : Op::lshr, number, 31);
  Node* mask = builder.make(spreads ? Op::sext : Op::zext, word, {zero});
  Node* bits = builder.make(Op::bitcast, word, {value});
  // A second mask would cancel the first.
  if (bits->op != Op::bit_xor || std::ranges::count(bits->operands, mask) == 0)
    bits = builder.binary(Op::bit_xor, bits, mask);
  return builder.make(Op::bitcast, value->type, {bits});
}

Function make_shader(const Profile& profile, const Function& kernel) {
  using namespace shader;
  const ShaderProfile abilities = profile.shader.value_or(ShaderProfile{});
  Function function = abilities.has_pointers ? order_by_fences(kernel) : gather_tables(kernel);
  if (abilities.spilled_bytes != 0) function = spill_arrays(function, abilities);
  const bool cuts_loops = profile.features.max_loop_iterations != Features().max_loop_iterations;
  const bool lacks_fence = !profile.features.device_fences && orders_between_blocks(function);
  if (lacks_fence) {
    fmt::print(stderr,
               "warning: this device keeps a kernel's fences and orders only within a block; give "
               "them Scope::block, and pass data between blocks by separate launches\n");
  }
  if (abilities.orders_by_barriers) function = order_by_barriers(function);
  // A driver that cuts loops has spare lanes of its own, which load zeros and so may use up a
  // warp's iterations.
  const Summary summary = function.body().summary;
  const bool is_padded = summary.has_warp_operation || (cuts_loops && summary.has_loop);
  function = converge(function, abilities, profile.driver, is_padded);
  if (cuts_loops) function = detect_cut_loops(function, profile.features.max_loop_iterations);
  if (abilities.reorders_floats && function.interface.math == Math::standard) {
    function = prevent_cancellation(function);
  }
  if (!abilities.has_pointers) function = assign_cells(function, abilities, lacks_fence);
  if (profile.driver == KnownDriver::llvmpipe) function = avoid_faults_of_llvmpipe(function);
  function = passes::remove_dead_code(guard_edges(function, abilities, profile.driver));
  function = avoid_faults_of_assembler(std::move(function), profile);
  if (profile.driver == KnownDriver::nvidia) function = avoid_faults_of_nvidia(function, abilities);
  function = passes::remove_dead_code(assign_words(function, abilities, is_padded));
  if (!abilities.has_all_widths) function = passes::remove_dead_code(fit_widths(function));
  check_limits(function, profile.features);
  return function;
}

}  // namespace tessel::lower
