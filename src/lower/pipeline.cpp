#include "lower/pipeline.hpp"

#include "ir/rewriter.hpp"
#include "ir/verify.hpp"
#include "lower/assembler_faults.hpp"
#include "lower/expand.hpp"
#include "lower/shader/shader.hpp"
#include "lower/vectors.hpp"
#include "passes/passes.hpp"
#include "passes/uniformity.hpp"
#include "support/failure.hpp"
#include "support/float_environment.hpp"

namespace tessel::lower {
namespace {

using namespace ir;
using namespace passes;

/// Each pass recurses once for each level.
constexpr unsigned max_depth = 1500;

class GuardRemoval final : public Rewriter {
 public:
  GuardRemoval(const Function& source, Builder& builder, std::span<const Node* const> idle)
      : Rewriter(source, builder), is_idle_(source.node_count()) {
    for (const Node* guard : idle) is_idle_[guard->id] = true;
  }

 private:
  Node* rewrite(const Node& node) override {
    return is_idle_[node.id] ? nullptr : Rewriter::rewrite(node);
  }

  std::vector<bool> is_idle_;
};

void refuse_divergent_barriers(const Function& kernel, const std::vector<lang::Site>& sites) {
  if (!kernel.body().summary.has_barrier) return;
  if (const Node* barrier = Uniformity(kernel).find_divergent_barrier(kernel.body())) {
    fail<TraceError>(sites[barrier->attribute].where,
                     "some threads of a block may miss this barrier; move it out of the branch or "
                     "loop or, if all threads agree on the condition, say so with block_uniform");
  }
}

bool keeps_vectors(const Function& kernel, const Profile& profile) {
  const Summary& summary = kernel.body().summary;
  return summary.lanes == 1 ||
         (profile.least_kept_lanes != 0 && !summary.has_warp_operation &&
          (summary.lanes >= profile.least_kept_lanes || kernel.interface.block_size() == 1));
}

Function fit_vectors(const Profile& profile, Function kernel) {
  const bool keeps = keeps_vectors(kernel, profile);
  // Four registers of bytes are sixteen of words.
  const unsigned step = keeps ? profile.features.simd_bytes : 4;
  const unsigned limit = keeps ? 4 * step : profile.most_split_lanes;
  if (kernel.body().summary.lanes > limit) {
    kernel = remove_dead_code(roll_vectors(kernel, limit, step));
  }
  if (keeps) return kernel;
  kernel = remove_dead_code(scalarize(kernel));
  return kernel.interface.optimizes ? forward_loads(promote_arrays(kernel)) : std::move(kernel);
}

Function tune_loops_and_accesses(const Profile& profile, Function kernel) {
  if (profile.unroll_factor > 1)
    kernel = unroll_partly(overlap_iterations(kernel), profile.unroll_factor, !profile.shader);
  if (profile.merged_access_bytes != 0)
    kernel = merge_accesses(kernel, profile.merged_access_bytes, !profile.is_checking);
  if (profile.reduces_addresses)
    kernel = reduce_addresses(kernel, profile.shader.value_or(ShaderProfile{}));
  return hoist_invariants(expand_counted_loops(kernel));
}

}  // namespace

Function optimize(lang::Traced& traced, const Profile& profile, SourceLocation launch) {
  const StandardFloatEnvironment environment;
  Function function = std::move(traced.function);
  if (!structurize(function, max_depth)) {
    fail<TraceError>(launch,
                     "each Break, Continue or Return nests what follows it, here more than {} "
                     "deep; use For in place of a long Unroll",
                     grouped(max_depth));
  }
  for (const auto pass : {promote_variables, remove_dead_code}) function = pass(function);
  std::optional<Function> plain;
  if (!function.interface.optimizes) plain = rebuild(function);
  function = unroll_fully(function, profile.shader && profile.shader->walks_matrix_loops);
  for (const auto pass : {promote_arrays, forward_loads, remove_dead_code})
    function = pass(function);
  refuse_divergent_barriers(function, traced.sites);
  return std::move(plain).value_or(std::move(function));
}

Function specialize(const Function& kernel, std::vector<Memory> memories,
                    std::span<const Node* const> idle, bool fuses) {
  const StandardFloatEnvironment environment;
  Interface interface = kernel.interface;
  interface.memories = std::move(memories);
  if (!interface.optimizes)
    return rebuild_as<GuardRemoval>(std::move(interface), kernel, std::span<const Node* const>());
  Function function = rebuild_as<GuardRemoval>(std::move(interface), kernel, idle);
  // One step at a time, so that only two copies are alive.
  for (const auto pass : {forward_loads, remove_dead_code}) function = pass(function);
  if (fuses && function.interface.math != Math::strict) function = fuse_multiply_add(function);
  for (const auto pass : {hoist_invariants, remove_dead_code}) function = pass(function);
  verify(function);
  return function;
}

Function fit_to(const Profile& profile, const Function& kernel) {
  const StandardFloatEnvironment environment;
  Function function = kernel.body().summary.has_check ? poll_for_failure(kernel) : rebuild(kernel);
  function = fit_vectors(profile, std::move(function));
  function = expand_operations(function, profile);
  function = remove_dead_code(function);
  function = kernel.interface.optimizes ? tune_loops_and_accesses(profile, std::move(function))
                                        : expand_counted_loops(function);
  function = profile.shader
                 ? make_shader(profile, remove_dead_code(function))
                 : remove_dead_code(avoid_faults_of_assembler(std::move(function), profile));
  verify(function);
  return function;
}

}  // namespace tessel::lower
