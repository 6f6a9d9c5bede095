// A kernel's code as text, with no device.
#pragma once

#include <string>

#include <tessel/runtime/call.hpp>
#include <tessel/runtime/grid.hpp>

namespace tessel {

/// A kernel for another program to run.
struct Exported {
  std::string code;
  /// JSON that says how to launch it: its entry point, block, bindings and parameters.
  std::string description;
};

/// A form of code, and the machine that it is for.
class Target {
 public:
  /// Tessel's own IR, optimised but not yet fitted to a machine. Warps have 32 lanes.
  static Target ir() { return {Form::ir, Isa::avx2, 0}; }
  /// LLVM IR for a CPU.
  static Target llvm(Isa isa) { return {Form::llvm, isa, 0}; }
  /// Assembly for a CPU.
  static Target assembly(Isa isa) { return {Form::assembly, isa, 0}; }
  /// PTX for a compute capability: 90 means sm_90.
  static Target ptx(unsigned capability = 75) { return {Form::ptx, Isa::avx2, capability}; }

  /// The bytes of a SPIR-V module for Vulkan 1.2, with subgroups of 32.
  static Target spirv() { return {Form::spirv, Isa::avx2, 0}; }
  /// Standard WGSL, which needs no extension.
  static Target wgsl() { return {Form::wgsl, Isa::avx2, 0}; }
  /// Metal 3.2 for Apple's GPUs, with SIMD-groups of 32 and `simdgroup_matrix`.
  static Target msl() { return {Form::msl, Isa::avx2, 0}; }
  /// HIP C++ for wavefronts of 64 lanes, as on gfx942, or of 32, as on gfx1100.
  static Target hip(unsigned warp_size = 64) { return {Form::hip, Isa::avx2, warp_size}; }
  /// CUDA C++ for compute capability 7.0 and later.
  static Target cuda() { return {Form::cuda, Isa::avx2, 0}; }

  /// What kernels that are traced for it find in `features()`.
  Features features() const;

  /// The same as `code` with its description; `export_kernel` is the way to ask for it.
  Exported exported(const detail::Call& call, const Grid& grid) const;
  /// The code of a call; `emit` is the way to ask for it.
  std::string code(const detail::Call& call, const Grid& grid) const;

 private:
  enum class Form : std::uint8_t { ir, llvm, assembly, ptx, spirv, wgsl, msl, hip, cuda };

  Target(Form form, Isa isa, unsigned variant) : form_(form), isa_(isa), variant_(variant) {}

  Form form_;
  Isa isa_;
  /// A compute capability, or the lanes of a warp.
  unsigned variant_;
};

/// The code that a launch with these arguments would run. The buffers may be of any device.
///
/// A `Placeholder{}` may stand for any value, slice or tensor. The code then holds for any number
/// of blocks and any such arguments, if buffers are aligned to 16 bytes, lie apart and are under
/// 2 GB. It keeps the bounds checks that only a launch's real sizes would have removed.
template <detail::Any Kernel, detail::Any... A>
std::string emit(const Target& target, const Kernel& kernel, const Grid& grid,
                 const A&... arguments) {
  return detail::with_call(
      kernel, [&](const detail::Call& call) { return target.code(call, grid); }, arguments...);
}

/// What `emit` gives for `spirv`, `wgsl`, `msl`, `hip` or `cuda`, with the description that a
/// program needs to launch it.
template <detail::Any Kernel, detail::Any... A>
Exported export_kernel(const Target& target, const Kernel& kernel, const Grid& grid,
                       const A&... arguments) {
  return detail::with_call(
      kernel, [&](const detail::Call& call) { return target.exported(call, grid); }, arguments...);
}

}  // namespace tessel
