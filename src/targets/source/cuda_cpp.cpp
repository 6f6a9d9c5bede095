#include "targets/source/cuda_cpp.hpp"

#include <fmt/format.h>

#include "ir/bindings.hpp"
#include "support/failure.hpp"
#include "targets/source/cpp.hpp"

namespace tessel::cuda_cpp {
namespace {

using namespace ir;
using source::Array;
using source::Helper;
using source::Spelling;
using enum source::Binding;

constexpr Spelling operations[] = {{Op::umul_high, "__umulhi({0}, {1})", atom, i32},
                                   {Op::umul_high, "__umul64hi({0}, {1})"},
                                   {Op::smul_high, "u32(__mulhi(i32({0}), i32({1})))", atom, i32},
                                   {Op::smul_high, "u64(__mul64hi(i64({0}), i64({1})))"},
                                   {Op::popcount, "u32(__popc({0}))"},
                                   {Op::leading_zeros, "u32(__clz(i32({0})))"},
                                   {Op::trailing_zeros, "u32(__clz(i32(__brev({0}))))"},
                                   {Op::bit_reverse, "__brev({0})"},
                                   {Op::fmin, "fminf({0}, {1})", atom, f32},
                                   {Op::fmax, "fmaxf({0}, {1})", atom, f32},
                                   {Op::fma, "fmaf({0}, {1}, {2})", atom, f32},
                                   {Op::fabs, "fabsf({0})", atom, f32},
                                   {Op::sqrt, "sqrtf({0})", atom, f32},
                                   {Op::floor, "floorf({0})", atom, f32},
                                   {Op::ceil, "ceilf({0})", atom, f32},
                                   {Op::ftrunc, "truncf({0})", atom, f32},
                                   {Op::rint, "rintf({0})", atom, f32},
                                   {Op::fconvert, "from_half({0})", atom, f16},
                                   {Op::fconvert, "to_half({0})", atom, f32, f16},
                                   {Op::bitcast, "same_bits<{type}>({0})"},
                                   {Op::block_any, "u32(__syncthreads_or({0}) != 0)"}};

/// Nothing else keeps nvcc from fusing a product into a sum.
constexpr Spelling cuda_operations[] = {{Op::fmul, "__fmul_rn({0}, {1})", atom, f32},
                                        {Op::fmul, "__dmul_rn({0}, {1})"},
                                        {Op::estimate_reciprocal, "estimate_rcp({0})"},
                                        {Op::estimate_rsqrt, "estimate_rsqrt({0})"},
                                        {Op::estimate_exp2, "estimate_ex2({0})"},
                                        {Op::estimate_log2, "estimate_lg2({0})"},
                                        {Op::estimate_sin, "estimate_sin({0})"},
                                        {Op::estimate_cos, "estimate_cos({0})"},
                                        {Op::ballot, "__ballot_sync(0xffffffffu, {0})"},
                                        {Op::shuffle, "__shfl_sync(0xffffffffu, {0}, {1})"}};

constexpr Spelling hip_operations[] = {{Op::estimate_reciprocal, "1.0f / {0}", mixed},
                                       {Op::estimate_rsqrt, "rsqrtf({0})"},
                                       {Op::ballot, "{type}(__ballot({0}))"},
                                       {Op::shuffle, "__shfl({0}, i32({1}))"}};

constexpr Spelling atomics[] = {
    {Op::atomic_load, "*(volatile any_{type}*){0}", prefix},
    {Op::atomic_store, "*(volatile any_{type}*){0} = {1}"},
    {Op::compare_exchange, "atomicCAS{scope}(({type}*){0}, {1}, {2})"},
    {Op::store, "atomicExch{scope}(({type}*){0}, {1})"},
    {Op::add, "atomicAdd{scope}(({type}*){0}, {1})"},
    {Op::fadd, "atomicAdd{scope}(({type}*){0}, {1})"},
    {Op::umin, "atomicMin{scope}(({type}*){0}, {1})"},
    {Op::umax, "atomicMax{scope}(({type}*){0}, {1})"},
    {Op::smin, "{type}(atomicMin{scope}(({signed}*){0}, {signed}({1})))"},
    {Op::smax, "{type}(atomicMax{scope}(({signed}*){0}, {signed}({1})))"},
    {Op::bit_and, "atomicAnd{scope}(({type}*){0}, {1})"},
    {Op::bit_or, "atomicOr{scope}(({type}*){0}, {1})"},
    {Op::bit_xor, "atomicXor{scope}(({type}*){0}, {1})"}};

#define TESSEL_ALIASING(type) \
  Helper{"any_" type, "typedef " type " __attribute__((may_alias)) any_" type ";"}
#define TESSEL_VECTOR(type, bytes, lanes)                                                         \
  Helper{type, "struct __attribute__((aligned(" bytes "), may_alias)) " type " { " lanes "; };"}, \
      Helper{"any_" type, "using any_" type " = " type ";"}
constexpr Helper helpers[] = {{"same_bits", R"(template <class To, class From>
static __device__ inline To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}
)"},
                              TESSEL_ALIASING("u8"),
                              TESSEL_ALIASING("u16"),
                              TESSEL_ALIASING("u32"),
                              TESSEL_ALIASING("u64"),
                              TESSEL_ALIASING("float"),
                              TESSEL_ALIASING("double"),
                              TESSEL_VECTOR("u32x2", "8", "u32 x, y"),
                              TESSEL_VECTOR("u32x4", "16", "u32 x, y, z, w"),
                              TESSEL_VECTOR("u64x2", "16", "u64 x, y"),
                              TESSEL_VECTOR("f32x2", "8", "float x, y"),
                              TESSEL_VECTOR("f32x4", "16", "float x, y, z, w"),
                              TESSEL_VECTOR("f64x2", "16", "double x, y")};
#undef TESSEL_VECTOR
#undef TESSEL_ALIASING

#define TESSEL_INSTRUCTION(name, result, operand, instruction, constraints)               \
  Helper{name, "static __device__ inline " result " " name "(" operand " x) {\n  " result \
               " y;\n  asm(\"" instruction " %0, %1;\" : " constraints ");\n  return y;\n}\n"}
#define TESSEL_ESTIMATE(name)                                                    \
  TESSEL_INSTRUCTION("estimate_" name, "float", "float", name ".approx.ftz.f32", \
                     R"("=f"(y) : "f"(x))")
constexpr Helper cuda_helpers[] = {
    TESSEL_INSTRUCTION("from_half", "float", "u16", "cvt.f32.f16", R"("=f"(y) : "h"(x))"),
    TESSEL_INSTRUCTION("to_half", "u16", "float", "cvt.rn.f16.f32", R"("=h"(y) : "f"(x))"),
    TESSEL_ESTIMATE("rcp"),
    TESSEL_ESTIMATE("rsqrt"),
    TESSEL_ESTIMATE("sqrt"),
    TESSEL_ESTIMATE("ex2"),
    TESSEL_ESTIMATE("lg2"),
    TESSEL_ESTIMATE("sin"),
    TESSEL_ESTIMATE("cos")};
#undef TESSEL_ESTIMATE
#undef TESSEL_INSTRUCTION

constexpr Helper hip_helpers[] = {
    {"from_half", R"(static __device__ inline float from_half(u16 bits) {
  return float(__builtin_bit_cast(_Float16, bits));
}
)"},
    {"to_half",
     R"(static __device__ inline u16 to_half(float x) { return __builtin_bit_cast(u16, _Float16(x)); }
)"},
    {"warp_barrier", R"(static __device__ inline void warp_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
)"}};

constexpr std::string_view integers = R"(using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;

)";

constexpr std::string_view hip_preamble = R"(#ifndef __HIPCC_RTC__
#include <hip/hip_runtime.h>
#endif
// Each operation rounds as it is written.
#pragma clang fp contract(off)

)";

/// It takes `!` for wavefronts of 64 lanes, and their number.
constexpr std::string_view wavefront_test =
    R"(#if defined(__HIP_DEVICE_COMPILE__) && {}(defined(__GFX8__) || defined(__GFX9__))
#error "this kernel was exported for wavefronts of {} lanes"
#endif

)";

/// Floats of 16 bits are held as their bits.
std::string type_name(Type type) {
  if (type == i1) return "bool";
  if (type == f32 || type == f64) return type == f32 ? "float" : "double";
  const std::string element =
      fmt::format("{}{}", type.is_float() && !type.is_small_float() ? 'f' : 'u', type.bits());
  return type.is_vector() ? fmt::format("{}x{}", element, type.lanes) : element;
}

std::string_view signed_name(unsigned bits) {
  return bits == 8 ? "i8" : bits == 16 ? "i16" : bits == 32 ? "i32" : "i64";
}

std::string literal(Type type, std::uint64_t bits, bool /*must_be_opaque*/) {
  if (std::string plain = cpp::plain_literal(type, bits, "ull"); !plain.empty()) return plain;
  if (type.bits() < 32) return fmt::format("{}({:#x})", type_name(type), bits);
  return fmt::format("same_bits<{}>({:#x}{})", type_name(type), bits, type == f32 ? "u" : "ull");
}

std::string qualifiers(const Array& array) {
  const Space space = array.memory->space;
  return space == Space::constant || (space == Space::global && !array.is_written) ? "const " : "";
}

std::string enclose(const source::Dialect& dialect, const source::Frame& frame) {
  const cpp::Parts parts(dialect, frame);
  std::vector<std::string> parameters = {"Words words"};
  for (const Binding& binding : bindings_of(frame.kernel)) {
    // What is restricted may be moved past a barrier.
    const Array& array = frame.arrays[binding.memory];
    parameters.push_back(parts.pointer(array, array.may_change ? "" : "__restrict__ "));
  }
  std::string locals;
  if (frame.names.contains(dialect.thread) || frame.kernel.body().summary.has_report)
    locals = "  const u32 thread_index = threadIdx.x;\n";
  locals += parts.locals();
  for (const auto& [memory, offset] : SharedLayout(frame.kernel).offsets) {
    locals += fmt::format("  __shared__ {};\n", parts.definition(frame.arrays[memory]));
  }
  return fmt::format(
      "{}{}{}{}\nextern \"C\" __global__ void __launch_bounds__({}) {}(\n    {}) {{\n{}\n{}}}\n",
      integers, parts.globals("static __device__ const "),
      parts.reporting("static __device__ inline ", "atomicExch(to.words, 1u)"), frame.helpers,
      frame.kernel.interface.block[0], cpp::entry_name, fmt::join(parameters, ",\n    "), locals,
      frame.statements);
}

std::string enclose_hip(const source::Frame& frame) {
  std::string text(hip_preamble);
  if (frame.kernel.body().summary.has_warp_operation) {
    const unsigned lanes = frame.kernel.interface.warp_size;
    text += fmt::format(fmt::runtime(wavefront_test), lanes == 64 ? "!" : "", lanes);
  }
  return text + enclose(hip_dialect(), frame);
}

source::Dialect common_dialect(std::span<const Spelling> own_operations,
                               std::span<const Helper> own_helpers) {
  source::Dialect dialect;
  dialect.type = type_name;
  dialect.signed_type = signed_name;
  dialect.literal = literal;
  dialect.vector_brackets = "{}";
  dialect.operations = {own_operations.begin(), own_operations.end()};
  dialect.operations.insert(dialect.operations.end(), std::begin(operations), std::end(operations));
  dialect.pointers = {qualifiers, [](const Array&) { return std::string_view(); }, "_system"};
  dialect.atomics = {std::begin(atomics), std::end(atomics)};
  dialect.helpers = {own_helpers.begin(), own_helpers.end()};
  dialect.helpers.insert(dialect.helpers.end(), std::begin(helpers), std::end(helpers));
  dialect.block = "blockIdx";
  dialect.barrier = {"__syncthreads();", "__syncthreads();"};
  dialect.fences = {"__threadfence_block();", "__threadfence();", "__threadfence_system();"};
  return cpp::completed(std::move(dialect));
}

source::Dialect make_cuda_dialect() {
  source::Dialect cuda = common_dialect(cuda_operations, cuda_helpers);
  cuda.fast_operations = {{Op::fdiv, "__fdividef({0}, {1})", atom, f32},
                          {Op::sqrt, "estimate_sqrt({0})", atom, f32}};
  cuda.warp_barrier = {"__syncwarp();", "__syncwarp();"};
  cuda.enclose = [](const source::Frame& frame) { return enclose(cuda_dialect(), frame); };
  return cuda;
}

source::Dialect make_hip_dialect() {
  source::Dialect hip = common_dialect(hip_operations, hip_helpers);
  hip.warp_barrier = {"warp_barrier();", "warp_barrier();"};
  hip.enclose = enclose_hip;
  return hip;
}

}  // namespace

Profile cuda_profile() {
  Profile cuda = cpp::profile(
      {.warp_size = 32, .max_shared_bytes = std::size_t{48} << 10, .forward_progress = true}, {});
  cuda.estimate_bits = 22;
  cuda.transcendental_estimates = true;
  cuda.driver = KnownDriver::nvidia;
  return cuda;
}

Profile hip_profile(unsigned warp_size) {
  if (warp_size != 32 && warp_size != 64) {
    fail<ArgumentError>({}, "a warp of HIP has 32 or 64 lanes, not {}", warp_size);
  }
  return cpp::profile(
      {.warp_size = warp_size, .max_shared_bytes = std::size_t{64} << 10, .forward_progress = true},
      {});
}

const source::Dialect& cuda_dialect() {
  static const source::Dialect& cuda = *new source::Dialect(make_cuda_dialect());
  return cuda;
}

const source::Dialect& hip_dialect() {
  static const source::Dialect& hip = *new source::Dialect(make_hip_dialect());
  return hip;
}

}  // namespace tessel::cuda_cpp
