#include "targets/source/metal.hpp"

#include <fmt/format.h>

#include "ir/bindings.hpp"
#include "targets/source/arrays.hpp"
#include "targets/source/cpp.hpp"
#include "targets/source/expressions.hpp"

namespace tessel::metal {
namespace {

using namespace ir;
using source::Array;
using source::Spelling;

constexpr unsigned warp_size = 32;
constexpr std::uint8_t matrix_side = 8;

constexpr Spelling operations[] = {
    {Op::umul_high, "mulhi({0}, {1})"},
    {Op::smul_high, "{type}(mulhi({signed}({0}), {signed}({1})))"},
    {Op::popcount, "popcount({0})"},
    {Op::leading_zeros, "clz({0})"},
    {Op::trailing_zeros, "ctz({0})"},
    {Op::bit_reverse, "reverse_bits({0})"},
    {Op::fdiv, "precise::divide({0}, {1})"},
    {Op::fmin, "precise::fmin({0}, {1})"},
    {Op::fmax, "precise::fmax({0}, {1})"},
    {Op::sqrt, "precise::sqrt({0})"},
    {Op::estimate_reciprocal, "fast::divide(1.0f, {0})"},
    {Op::estimate_rsqrt, "fast::rsqrt({0})"},
    {Op::select, "bfloat(({0}) ? {1} : {2})", source::Binding::atom, bf16},
    {Op::bitcast, "as_type<{type}>({0})"},
    {Op::ballot, "uint(simd_vote::vote_t(simd_ballot({0})))"},
    {Op::shuffle, "simd_shuffle({0}, ushort({1}))"},
    {Op::block_any, "block_any({0}, vote, thread_index)"}};

constexpr Spelling reductions[] = {{Op::add, "simd_sum({0})"},
                                   {Op::umin, "simd_min({0})"},
                                   {Op::umax, "simd_max({0})"},
                                   {Op::smin, "uint(simd_min(int({0})))"},
                                   {Op::smax, "uint(simd_max(int({0})))"}};

#define TESSEL_UPDATE(name) \
  "atomic_" name "_explicit(({space}atomic_uint*){0}, {1}, memory_order_relaxed)"
#define TESSEL_SIGNED_UPDATE(name) \
  "uint(atomic_" name "_explicit(({space}atomic_int*){0}, int({1}), memory_order_relaxed))"
constexpr Spelling atomics[] = {
    {Op::atomic_load, "atomic_load_explicit(({space}atomic_uint*){0}, memory_order_relaxed)"},
    {Op::compare_exchange, "compare_exchange(({space}atomic_uint*){0}, {1}, {2})"},
    {Op::atomic_store, TESSEL_UPDATE("store")},
    {Op::store, TESSEL_UPDATE("exchange")},
    {Op::add, TESSEL_UPDATE("fetch_add")},
    {Op::umin, TESSEL_UPDATE("fetch_min")},
    {Op::umax, TESSEL_UPDATE("fetch_max")},
    {Op::smin, TESSEL_SIGNED_UPDATE("fetch_min")},
    {Op::smax, TESSEL_SIGNED_UPDATE("fetch_max")},
    {Op::bit_and, TESSEL_UPDATE("fetch_and")},
    {Op::bit_or, TESSEL_UPDATE("fetch_or")},
    {Op::bit_xor, TESSEL_UPDATE("fetch_xor")}};
#undef TESSEL_UPDATE
#undef TESSEL_SIGNED_UPDATE

#define TESSEL_ALIASING(type) \
  source::Helper{"any_" type, "typedef " type " __attribute__((may_alias)) any_" type ";"}
constexpr source::Helper helpers[] = {{"compare_exchange", R"(// Metal's own may fail for no reason.
template <class Pointer>
static uint compare_exchange(Pointer place, uint expected, uint desired) {
  for (;;) {
    uint seen = expected;
    const bool is_done = atomic_compare_exchange_weak_explicit(
        place, &seen, desired, memory_order_relaxed, memory_order_relaxed);
    if (is_done || seen != expected) { return seen; }
  }
}
)"},
                                      {"block_any", R"(// 1 if any thread of the threadgroup agrees.
static uint block_any(bool agrees, threadgroup atomic_uint* vote, uint thread_index) {
  if (thread_index == 0u) { atomic_store_explicit(vote, 0u, memory_order_relaxed); }
  threadgroup_barrier(mem_flags::mem_threadgroup);
  if (agrees) { atomic_store_explicit(vote, 1u, memory_order_relaxed); }
  threadgroup_barrier(mem_flags::mem_threadgroup);
  const uint result = atomic_load_explicit(vote, memory_order_relaxed);
  threadgroup_barrier(mem_flags::mem_threadgroup);
  return result;
}
)"},
                                      TESSEL_ALIASING("uchar"),
                                      TESSEL_ALIASING("ushort"),
                                      TESSEL_ALIASING("uint"),
                                      TESSEL_ALIASING("uint2"),
                                      TESSEL_ALIASING("uint4"),
                                      TESSEL_ALIASING("ulong"),
                                      TESSEL_ALIASING("ulong2"),
                                      TESSEL_ALIASING("half"),
                                      TESSEL_ALIASING("bfloat"),
                                      TESSEL_ALIASING("float"),
                                      TESSEL_ALIASING("float2"),
                                      TESSEL_ALIASING("float4")};
#undef TESSEL_ALIASING

constexpr std::string_view preamble = R"(#if __METAL_VERSION__ < 320
#error "this kernel needs Metal 3.2 or later"
#endif
// Each operation rounds as it is written, whatever the compiler's options.
#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)

#include <metal_stdlib>
using namespace metal;

)";

std::string type_name(Type type) {
  constexpr const char* names[] = {"void",  "bool", "uchar",  "ushort", "uint",
                                   "ulong", "half", "bfloat", "float"};
  const std::string element = names[static_cast<int>(type.scalar)];
  return type.is_vector() ? element + std::to_string(type.lanes) : element;
}

std::string_view signed_name(unsigned bits) {
  return bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
}

std::string literal(Type type, std::uint64_t bits, bool /*must_be_opaque*/) {
  if (std::string plain = cpp::plain_literal(type, bits, "ul"); !plain.empty()) return plain;
  if (type.is_integer()) return fmt::format("{}({})", type_name(type), bits);
  return fmt::format("as_type<{}>({}({:#x}))", type_name(type),
                     type_name(integer_of_width(type.bits())), bits);
}

std::string_view space_of(const Array& array) {
  constexpr std::string_view spaces[] = {"device ", "threadgroup ", "thread ", "constant "};
  return spaces[static_cast<int>(array.memory->space)];
}

std::string qualifiers(const Array& array) {
  const bool is_const = array.memory->space == Space::global && !array.is_written;
  return fmt::format("{}{}{}", is_const ? "const " : "", space_of(array),
                     array.is_coherent ? "coherent(device) " : "");
}

/// Scratch is a parameter, since Apple's compiler folds no addresses in static arrays.
std::string carved_scratch(const source::Frame& frame, const cpp::Parts& parts,
                           const SharedLayout& layout) {
  std::string text;
  for (const auto& [memory, offset] : layout.offsets) {
    const Array& array = frame.arrays[memory];
    text += fmt::format("  {} = (threadgroup {}*)(scratch + {});\n", parts.pointer(array),
                        type_name(array.stored), offset);
  }
  if (!layout.vote) return text;
  return text + fmt::format(
                    "  threadgroup atomic_uint* vote = (threadgroup atomic_uint*)(scratch + {});\n",
                    *layout.vote);
}

std::string fragments(const source::Frame& frame) {
  const Interface& interface = frame.kernel.interface;
  std::string text;
  for (std::size_t i = 0; i < interface.fragments.size(); ++i) {
    const std::string name = source::fragment_name(interface, i);
    if (!frame.names.contains(name)) continue;
    text += fmt::format("  simdgroup_{}8x8 {};\n",
                        type_name(source::element_type(interface.fragments[i])), name);
  }
  return text;
}

std::string enclose(const source::Frame& frame) {
  const cpp::Parts parts(dialect(), frame);
  const SharedLayout layout(frame.kernel);
  std::vector<std::string> parameters = {"constant Words& words [[buffer(0)]]"};
  for (const Binding& binding : bindings_of(frame.kernel)) {
    parameters.push_back(fmt::format(
        "{} [[buffer({})]]", parts.pointer(frame.arrays[binding.memory]), parameters.size()));
  }
  if (layout.bytes != 0) parameters.emplace_back("threadgroup char* scratch [[threadgroup(0)]]");
  parameters.emplace_back("uint3 block [[threadgroup_position_in_grid]]");
  std::string locals;
  if (frame.kernel.body().summary.has_warp_operation) {
    // Metal does not say how it deals threads out to SIMD-groups.
    parameters.emplace_back("uint warp [[simdgroup_index_in_threadgroup]]");
    parameters.emplace_back("uint lane [[thread_index_in_simdgroup]]");
    locals = fmt::format("  const uint thread_index = warp * {}u + lane;\n", warp_size);
  } else {
    parameters.emplace_back("uint thread_index [[thread_index_in_threadgroup]]");
  }
  locals += parts.locals() + carved_scratch(frame, parts, layout) + fragments(frame);
  const std::string reporting = parts.reporting(
      "static ",
      "atomic_exchange_explicit((device atomic_uint*)to.words, 1u, memory_order_relaxed)");
  return fmt::format(
      "{}{}{}{}\n[[max_total_threads_per_threadgroup({})]]\nkernel void {}(\n    {}) "
      "{{\n{}\n{}}}\n",
      preamble, parts.globals("constant "), reporting, frame.helpers,
      frame.kernel.interface.block[0], cpp::entry_name, fmt::join(parameters, ",\n    "), locals,
      frame.statements);
}

source::Dialect make_dialect() {
  source::Dialect metal;
  metal.type = type_name;
  metal.signed_type = signed_name;
  metal.literal = literal;
  metal.operations = {std::begin(operations), std::end(operations)};
  metal.fast_operations = {{Op::fdiv, "fast::divide({0}, {1})"}, {Op::sqrt, "fast::sqrt({0})"}};
  metal.reductions = {std::begin(reductions), std::end(reductions)};
  metal.pointers = {qualifiers, space_of, ""};
  metal.atomics = {std::begin(atomics), std::end(atomics)};
  metal.matrices = {
      {Instruction::fragment_clear,
       "{0} = make_filled_simdgroup_matrix<{type}, 8, 8>({type}(0.0f))"},
      {Instruction::fragment_copy, "{0} = {1}"},
      {Instruction::fragment_load, "simdgroup_load({1}, {0}, {2}, ulong2(0), {transposed})"},
      {Instruction::fragment_store, "simdgroup_store({1}, {0}, {2}, ulong2(0), {transposed})"},
      {Instruction::multiply, "simdgroup_multiply_accumulate({0}, {1}, {2}, {0})"}};
  metal.helpers = {std::begin(helpers), std::end(helpers)};
  metal.block = "block";
  metal.unroll = "#pragma unroll({})";
  metal.barrier = {"threadgroup_barrier(mem_flags::mem_threadgroup);",
                   "threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);"};
  metal.warp_barrier = {"simdgroup_barrier(mem_flags::mem_threadgroup);",
                        "simdgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);"};
#define TESSEL_FENCE(scope)                                                                        \
  "atomic_thread_fence(mem_flags::mem_threadgroup | mem_flags::mem_device, memory_order_seq_cst, " \
  "thread_scope_" scope ");"
  metal.fences = {TESSEL_FENCE("threadgroup"), TESSEL_FENCE("device"), TESSEL_FENCE("device")};
#undef TESSEL_FENCE
  metal.enclose = enclose;
  return cpp::completed(std::move(metal));
}

}  // namespace

Profile profile() {
  Profile metal = cpp::profile({.warp_size = warp_size,
                                .max_shared_bytes = std::size_t{32} << 10,
                                .float64 = false,
                                // Of 31 slots, the words and the Report take two.
                                .max_buffers = 29,
                                .atomics64 = false,
                                .subnormals = false},
                               {.has_reductions = true, .walks_matrix_loops = true});
  for (const MatrixFormat format : {MatrixFormat::f16, MatrixFormat::bf16, MatrixFormat::f32}) {
    metal.features.matrix_formats |= 1U << static_cast<unsigned>(format);
    metal.matrix_units.push_back({format, matrix_side, matrix_side});
  }
  return metal;
}

const source::Dialect& dialect() {
  static const source::Dialect& metal = *new source::Dialect(make_dialect());
  return metal;
}

}  // namespace tessel::metal
