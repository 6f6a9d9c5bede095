#include <tessel/api/emit.hpp>

#include "ir/print.hpp"
#include "lower/pipeline.hpp"
#include "runtime/kernel.hpp"
#include "support/failure.hpp"
#include "support/float_environment.hpp"

#if TESSEL_WITH_CPU
#include "targets/llvm/llvm.hpp"
#endif
#if TESSEL_WITH_CUDA
#include "targets/ptx/ptx.hpp"
#endif

namespace tessel {
namespace {

/// No machine's limits, but the most that any offers.
ir::Profile neutral_profile() {
  ir::Profile profile;
  profile.features.warp_size = 32;
  profile.features.max_shared_bytes = std::size_t{1} << 20;
  return profile;
}

ir::Function specialized_for(const ir::Profile& profile, const detail::Call& call,
                             const Grid& grid) {
  const runtime::Geometry geometry = runtime::geometry_of(grid, profile, "this target");
  runtime::Arguments arguments;
  arguments.record(call, grid, geometry, nullptr);
  // An empty grid would make every guard idle.
  arguments.has_placeholder |= geometry.is_empty();
  runtime::Kernel kernel(call, grid, geometry, arguments, profile);
  return kernel.specialized(kernel.facts_of(geometry, arguments));
}

[[maybe_unused]] std::string written(const ir::Profile& profile, const detail::Call& call,
                                     const Grid& grid,
                                     const std::function<std::string(const ir::Function&)>& write) {
  const ir::Function kernel = specialized_for(profile, call, grid);
  const StandardFloatEnvironment environment;
  return write(lower::fit_to(profile, kernel));
}

}  // namespace

std::string Target::code(const detail::Call& call, const Grid& grid) const {
  if (form_ == Form::ir) return ir::to_string(specialized_for(neutral_profile(), call, grid));
#if TESSEL_WITH_CUDA
  if (form_ == Form::ptx) {
    return written(nvptx::profile(capability_), call, grid,
                   [&](const ir::Function& kernel) { return nvptx::write(kernel, capability_); });
  }
#endif
#if TESSEL_WITH_CPU
  if (form_ != Form::ptx) {
    const llvm::Processor processor = llvm::typical_processor(isa_);
    return written(llvm::profile(isa_), call, grid, [&](const ir::Function& kernel) {
      return (form_ == Form::llvm ? llvm::write_ir : llvm::write_assembly)(kernel, processor);
    });
  }
#endif
  fail<ArgumentError>(grid.detail.where,
                      "Tessel was built without this target; configure it with {}",
                      form_ == Form::ptx ? "-DTESSEL_CUDA=ON" : "-DTESSEL_CPU=ON");
}

}  // namespace tessel
