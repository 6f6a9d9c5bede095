// The rewrites. Each has a file of its own, which says why it exists; lower/pipeline.cpp orders
// them.
#pragma once

#include <optional>

#include "ir/profile.hpp"

namespace tessel::passes {

/// Replaces the `jump` and `block` nodes of a trace by flags, branches and `break_if`. Returns
/// false if regions would then nest deeper than `max_depth`.
[[nodiscard]] bool structurize(ir::Function& trace, unsigned max_depth);
ir::Function promote_variables(const ir::Function& trace);
ir::Function promote_arrays(const ir::Function& function);
ir::Function remove_dead_code(const ir::Function& function);
ir::Function unroll_fully(const ir::Function& function, bool keeps_matrix_loops);
/// If it `unrolls_rest`, the last iterations of a loop with checks come in smaller groups.
ir::Function unroll_partly(const ir::Function& function, unsigned factor,
                           bool unrolls_rest = false);
/// The loops that it rewrites are no longer counted.
ir::Function overlap_iterations(const ir::Function& function);
ir::Function forward_loads(const ir::Function& function);
ir::Function fuse_multiply_add(const ir::Function& function);
ir::Function hoist_invariants(const ir::Function& function);
/// Leaves only loops that are not counted.
ir::Function expand_counted_loops(const ir::Function& function);
ir::Function poll_for_failure(const ir::Function& function);
/// Joins neighbouring loads, or stores, into vector ones of at most `max_bytes`. If
/// `loads_pass_guards`, one may reach past the end of its buffer.
ir::Function merge_accesses(const ir::Function& function, unsigned max_bytes,
                            bool loads_pass_guards);
/// Moves constant parts of indices into displacements, and lets counted loops advance addresses.
ir::Function reduce_addresses(const ir::Function& function, const ir::ShaderProfile& shader = {});

}  // namespace tessel::passes
