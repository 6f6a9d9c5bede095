// A kernel and all that it calls, decoded: each instruction is a function and its operands' places.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <memory>

#include <tessel/ptx/emulator.hpp>

#include "ptx/emulator/floats.hpp"
#include "ptx/emulator/memory.hpp"

namespace tessel::ptx::emulator {

inline constexpr unsigned warp_size = 32;

/// A bit for each lane.
using Mask = std::uint32_t;
inline constexpr Mask all_lanes = ~Mask{0};

/// A register of a warp. Whoever reads it ignores the bits past the type that it reads.
struct alignas(64) Lanes : std::array<std::uint64_t, warp_size> {};

template <std::invocable<unsigned> Visit>
void for_lanes(Mask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

inline unsigned first_lane(Mask mask) { return static_cast<unsigned>(std::countr_zero(mask)); }
inline bool has_lane(Mask mask, unsigned lane) { return (mask >> lane & 1) != 0; }

/// A register of the current frame, or a constant.
struct Slot {
  std::uint32_t index : 31 = 0;
  std::uint32_t is_constant : 1 = 1;
};

/// The first registers of each frame.
enum FrameRegister : std::uint32_t {
  return_pc,
  caller_frame,
  caller_top,
  local_base,
  sink,
  first_free
};

/// A predicate register, or its inverse. Number 0 reads as true, and writing it does nothing.
struct Predicate {
  std::uint32_t index : 31 = 0;
  std::uint32_t is_inverted : 1 = 0;
};

/// A type that an instruction names.
struct Scalar {
  std::uint8_t bits = 0;
  bool is_signed = false;
  Format format = Format::none;
  /// 2 for a packed pair, where `bits` is that of one.
  std::uint8_t count = 1;

  bool operator==(const Scalar&) const = default;
  bool is_float() const { return format != Format::none; }
  unsigned bytes() const { return bits * count / 8U; }
  std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - bits); }
  /// The value in 64 bits, by its sign.
  std::uint64_t extended(std::uint64_t value) const {
    const unsigned spare = 64U - bits;
    return is_signed
               ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare)
               : value << spare >> spare;
  }
};

/// Among whom an access is atomic.
enum class Strength : std::uint8_t { weak, block, cluster, device };

struct Ordering {
  Strength strength = Strength::weak;
  bool acquires = false;
  bool releases = false;
};

class Warp;
struct Op;
/// Runs an operation in some lanes, of which there is at least one.
using Handler = void (*)(Warp& warp, const Op& op, Mask lanes);

struct Op {
  Handler run = nullptr;
  Predicate guard;
  /// The result and then the sources, unless its handler says otherwise.
  std::array<Slot, 5> x;
  Scalar type;
  Scalar source_type;
  /// Two results and a source.
  std::array<Predicate, 3> p;
  /// A choice that is its handler's own.
  std::uint32_t mode = 0;
  Rounding rounding = Rounding::nearest;
  bool flushes = false;
  bool saturates = false;
  bool rectifies = false;
  /// Whether the lanes that it gathers learn of each other's accesses by that alone.
  bool orders_warp = true;
  /// Whether its address may be in the shared memory of another block.
  bool reaches_cluster = false;

  /// An address is `(base + offset) & address_mask`. A jump has its target in `offset`.
  Window window = Window::generic;
  Ordering ordering;
  Slot base;
  std::uint64_t offset = 0;
  std::uint64_t address_mask = ~std::uint64_t{0};

  /// What `run` calls, after setting the rounding or gathering the warp.
  Handler inner = nullptr;
  /// The registers of vector operands.
  std::vector<Slot> list;
  std::shared_ptr<const void> detail;

  template <Node T>
  const T& details() const {
    return *static_cast<const T*>(detail.get());
  }
};

/// Where an operation came from.
struct Origin {
  const Instruction* instruction = nullptr;
  std::uint32_t offset = 0;
  /// Its `.loc`, and the outermost call that it was inlined into. Line 0 is unknown.
  SourcePoint point;
  SourcePoint outermost;
};

/// The registers that an instruction reads and writes.
struct Flow {
  enum class Kind : std::uint8_t {
    value,
    selection,
    conjunction,
    disjunction,
    masking,
    merging,
    store,
    exchange,
    effect
  };
  struct Register {
    std::uint32_t index;
    bool is_predicate = false;

    auto operator<=>(const Register&) const = default;
  };

  /// `masking` and then `merging` set a bit field.
  /// An `exchange` gives its first source to another lane. `effect` is for all others whose sources
  /// reach further than their thread's registers.
  Kind kind = Kind::value;
  /// For a load, whether it may read unwritten memory so long as the value does not matter.
  bool is_tentative = false;
  bool reads_argument = false;
  /// Whether any instruction reads a result.
  bool is_used = false;
  /// For a load, a bit for each byte that the compiler has not called padding.
  std::optional<std::uint32_t> used_bytes = {};
  /// For a store that is one piece of a struct's copy, the registers of all the pieces.
  std::shared_ptr<const std::vector<Slot>> pieces = {};
  /// Whether it is in a loop that the compiler made to copy a large struct.
  bool copies_in_loop = false;
  std::vector<Register> results;
  /// By operand.
  std::vector<std::vector<Register>> sources;
  std::vector<Register> addresses;
};

/// Where a function's argument or result is kept.
struct Home {
  /// With none, it is in the frame's local memory.
  std::vector<Slot> slots;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::optional<Predicate> predicate = {};
};

struct Routine {
  const Function* function = nullptr;
  bool is_decoded = false;
  std::uint32_t entry = 0;
  /// Of registers and of predicates, whichever is more.
  std::uint32_t frame_size = 0;
  std::uint32_t local_bytes = 0;
  std::uint32_t local_alignment = 16;
  std::vector<Home> parameters;
  std::vector<Home> results;
};

/// The shared memory that the system keeps in each block.
inline constexpr unsigned reserved_bytes = 1024;

struct Program {
  const Flow& flow_of(const Op& op) const {
    return flows[static_cast<std::size_t>(&op - code.data())];
  }
  const Origin& origin_of(const Op& op) const {
    return origins[static_cast<std::size_t>(&op - code.data())];
  }

  /// Whether it was compiled for debugging, and so one statement at a time.
  bool is_for_debugging = false;
  std::vector<Op> code;
  std::vector<Origin> origins;
  /// If it is for checked launches.
  std::vector<Flow> flows;
  /// The first holds zero.
  std::vector<Lanes> constants = {Lanes{}};
  /// One for each function of the module.
  std::vector<Routine> routines;
  std::size_t kernel = 0;
  /// Without the dynamic part, which comes last.
  Layout shared{std::uint32_t{1} << rank_shift};
  std::uint32_t dynamic_alignment = 16;
  /// Where the system's shared memory is, if the kernel asks.
  std::optional<std::uint32_t> reserved;
  /// The blocks of a cluster, if the kernel states them.
  std::optional<Dim3> cluster;
  /// The most registers that any `setmaxnreg` asks for.
  unsigned most_registers = 0;
};

}  // namespace tessel::ptx::emulator
