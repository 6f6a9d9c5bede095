// The rewrites that make a kernel a compute shader of a graphics API. Each has a file of its own.
#pragma once

#include "ir/builder.hpp"
#include "ir/profile.hpp"

namespace tessel::lower {

/// The alignment that says that a bound buffer has no offset.
inline constexpr std::uint32_t start_of_binding = 1U << 31;

/// Takes a kernel with no counted loop, and runs the rewrites below in their order. What it gives:
///
/// - Its block has one axis. Its leaves are constants, `base`, `thread_id` along x, `block_id`
///   within the dispatch, and the i32 `parameter` words of `Interface::words`.
/// - A `report` and an `exit_if` stand for each `check`. A thread reports at most once, so a writer
///   can note the failure there, and write the Report once at the end, which compiles far faster.
/// - No barrier follows an `exit_if`, and every thread of a block reaches each barrier, by
///   conditions that are computed from no memory.
/// - Only with subgroups are there warp operations: `ballot`, `warp_barrier`, and `shuffle` and
///   `warp_reduce` on i32. Every lane reaches them, and a reduction covers the whole warp.
/// - Memories with a `cell` are accessed by whole cells, and no other address of theirs is
///   computed. With pointers none has a cell, and every atomic access is relaxed.
/// - No operation meets operands for which a graphics API leaves it undefined.
/// - Without all widths, values are i1, i32 and f32, and a vector is only loaded and taken apart,
///   or put together and stored.
ir::Function make_shader(const ir::Profile& profile, const ir::Function& kernel);

namespace shader {

ir::Function gather_tables(const ir::Function& kernel);
ir::Function spill_arrays(const ir::Function& kernel, const ir::ShaderProfile& profile);
bool orders_between_blocks(const ir::Function& kernel);
ir::Function order_by_barriers(const ir::Function& kernel);
ir::Function order_by_fences(const ir::Function& kernel);
ir::Function detect_cut_loops(const ir::Function& kernel, std::uint64_t limit);
/// If it is padded, the last warp is filled up with threads that are idle from the start.
ir::Function converge(const ir::Function& kernel, const ir::ShaderProfile& profile,
                      ir::KnownDriver driver, bool is_padded);
ir::Function prevent_cancellation(const ir::Function& kernel);
/// If it lacks a fence that it needs, no access to written memory lingers in a register or a cache.
ir::Function assign_cells(const ir::Function& kernel, const ir::ShaderProfile& profile,
                          bool lacks_fence);
/// Unless the language has pointers, it also works around the known faults of graphics drivers.
ir::Function guard_edges(const ir::Function& kernel, const ir::ShaderProfile& profile,
                         ir::KnownDriver driver);
ir::Function avoid_faults_of_llvmpipe(const ir::Function& kernel);
ir::Function avoid_faults_of_nvidia(const ir::Function& kernel, const ir::ShaderProfile& profile);
ir::Function assign_words(const ir::Function& kernel, const ir::ShaderProfile& profile,
                          bool is_padded);
ir::Function fit_widths(const ir::Function& kernel);

enum class Hide : std::uint8_t { lowest_bit, every_bit };
/// A number of 32 or 64 bits, in a form in which no driver can trace those bits.
ir::Node* hidden(ir::Builder& builder, ir::Node* value, Hide hide = Hide::lowest_bit);

}  // namespace shader
}  // namespace tessel::lower
