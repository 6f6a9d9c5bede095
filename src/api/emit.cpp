#include <tessel/api/emit.hpp>

#include "api/description.hpp"
#include "ir/print.hpp"
#include "lower/pipeline.hpp"
#include "runtime/kernel.hpp"
#include "support/failure.hpp"
#include "support/float_environment.hpp"
#include "targets/source/cpp.hpp"
#include "targets/source/cuda_cpp.hpp"
#include "targets/source/metal.hpp"
#include "targets/source/source.hpp"
#include "targets/source/wgsl.hpp"

#if TESSEL_WITH_CPU
#include "targets/llvm/llvm.hpp"
#endif
#if TESSEL_WITH_CUDA
#include "targets/ptx/ptx.hpp"
#endif
#if TESSEL_WITH_VULKAN
#include "targets/spirv/spirv.hpp"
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

using api::Prepared;

Prepared specialized_for(const ir::Profile& profile, const detail::Call& call, const Grid& grid) {
  const runtime::Geometry geometry = runtime::geometry_of(grid, profile, "this target");
  runtime::Arguments arguments;
  arguments.record(call, grid, geometry, nullptr);
  // An empty grid would make every guard idle.
  arguments.has_placeholder |= geometry.is_empty();
  runtime::Kernel kernel(call, grid, geometry, arguments, profile);
  return {kernel.specialized(kernel.facts_of(geometry, arguments)), kernel.sites(),
          arguments.parameters, geometry.threads, grid.detail.covering};
}

Prepared fitted_to(const ir::Profile& profile, const detail::Call& call, const Grid& grid) {
  Prepared kernel = specialized_for(profile, call, grid);
  kernel.function = lower::fit_to(profile, kernel.function);
  return kernel;
}

[[maybe_unused]] std::string written(const ir::Profile& profile, const detail::Call& call,
                                     const Grid& grid,
                                     const std::function<std::string(const ir::Function&)>& write) {
  const Prepared kernel = fitted_to(profile, call, grid);
  const StandardFloatEnvironment environment;
  return write(kernel.function);
}

/// Another program cannot be asked to work out Tessel's factors.
ir::Profile for_export(ir::Profile profile) {
  profile.derives_divisors = false;
  return profile;
}

/// Any driver may be given an exported shader. The remedies for this one do no harm elsewhere.
constexpr ir::KnownDriver presumed_driver = ir::KnownDriver::nvidia;

Exported as_source(const ir::Profile& profile, const source::Dialect& dialect,
                   const api::Convention& convention, const detail::Call& call, const Grid& grid) {
  const Prepared kernel = fitted_to(for_export(profile), call, grid);
  const StandardFloatEnvironment environment;
  const std::vector<std::string> names = api::slot_names(kernel);
  return {source::write(kernel.function, dialect, {.slot_names = names}),
          api::describe(kernel, convention)};
}

[[noreturn]] void refuse_missing(const char* option, const Grid& grid) {
  fail<ArgumentError>(grid.detail.where,
                      "Tessel was built without this target; configure it with -DTESSEL_{}=ON",
                      option);
}

}  // namespace

Features Target::features() const {
  if (form_ == Form::ir) return neutral_profile().features;
  if (form_ == Form::wgsl) return wgsl::profile().features;
  if (form_ == Form::msl) return metal::profile().features;
  if (form_ == Form::hip) return cuda_cpp::hip_profile(variant_).features;
  if (form_ == Form::cuda) return cuda_cpp::cuda_profile().features;
#if TESSEL_WITH_VULKAN
  if (form_ == Form::spirv) return spirv::profile(spirv::typical_abilities()).features;
#endif
#if TESSEL_WITH_CUDA
  if (form_ == Form::ptx) return nvptx::profile(variant_).features;
#endif
#if TESSEL_WITH_CPU
  if (form_ <= Form::assembly) return llvm::profile(isa_).features;
#endif
  refuse_missing(form_ == Form::spirv ? "VULKAN" : form_ == Form::ptx ? "CUDA" : "CPU", {});
}

Exported Target::exported(const detail::Call& call, const Grid& grid) const {
  if (form_ < Form::spirv) {
    fail<ArgumentError>(
        grid.detail.where,
        "only a shader or C++ is exported with a description; use emit for this target");
  }
  if (form_ == Form::wgsl) {
    ir::Profile profile = wgsl::profile();
    profile.driver = presumed_driver;
    return as_source(profile, wgsl::dialect(), {"wgsl", wgsl::entry_name, "uniform"}, call, grid);
  }
  if (form_ == Form::msl)
    return as_source(metal::profile(), metal::dialect(), {"msl", cpp::entry_name, "buffer"}, call,
                     grid);
  if (form_ == Form::hip)
    return as_source(cuda_cpp::hip_profile(variant_), cuda_cpp::hip_dialect(),
                     {"hip", cpp::entry_name, "parameter"}, call, grid);
  if (form_ == Form::cuda)
    return as_source(cuda_cpp::cuda_profile(), cuda_cpp::cuda_dialect(),
                     {"cuda", cpp::entry_name, "parameter"}, call, grid);
#if TESSEL_WITH_VULKAN
  if (form_ == Form::spirv) {
    spirv::Abilities abilities = spirv::typical_abilities();
    abilities.driver = presumed_driver;
    const Prepared kernel = fitted_to(for_export(spirv::profile(abilities)), call, grid);
    const std::vector<std::uint32_t> words = spirv::write(kernel.function, abilities);
    return {
        std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size()),
        api::describe(
            kernel, {"spirv", spirv::entry_name,
                     spirv::pushes_words(kernel.function, abilities) ? "push_constants" : "address",
                     false})};
  }
#endif
  refuse_missing("VULKAN", grid);
}

std::string Target::code(const detail::Call& call, const Grid& grid) const {
  if (form_ == Form::ir)
    return ir::to_string(specialized_for(neutral_profile(), call, grid).function);
  if (form_ >= Form::spirv) return exported(call, grid).code;
#if TESSEL_WITH_CUDA
  if (form_ == Form::ptx) {
    return written(nvptx::profile(variant_), call, grid,
                   [&](const ir::Function& kernel) { return nvptx::write(kernel, variant_); });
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
  refuse_missing(form_ == Form::ptx ? "CUDA" : "CPU", grid);
}

}  // namespace tessel
