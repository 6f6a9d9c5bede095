// What a kernel needs from outside: its block, its arguments and its memories.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tessel/ir/features.hpp>
#include <tessel/support/error.hpp>

#include "ir/type.hpp"

namespace tessel::ir {

using Extents = std::array<std::uint32_t, 3>;

enum class Space : std::uint8_t { global, shared, local, constant };

/// How far an address may be displaced without leaving what `Memory::is_compact` promises.
inline constexpr std::int64_t max_displacement = std::int64_t{1} << 25;
inline constexpr std::uint64_t max_compact_bytes = (std::uint64_t{1} << 31) - max_displacement;

/// A buffer argument or an array. Every address points into one of these.
struct Memory {
  Space space = Space::global;
  /// Its size; for a buffer, an upper bound.
  std::uint64_t bytes = ~std::uint64_t{0};
  /// Of its first byte.
  std::uint32_t alignment = 1;
  /// Memories of different groups do not overlap, unless the kernel writes to neither.
  std::uint32_t alias_group = 0;
  /// For a buffer, the argument slot that holds its address.
  std::uint32_t slot = 0;
  /// For a constant table, its bytes.
  std::shared_ptr<const std::string> contents;
  /// Whether a launch likely passes through more of it than the caches hold, or says so.
  bool is_streamed = false;
  /// In a shader, the type of the elements of the array that it is. Every access is then to one
  /// whole cell, at an `offset` from its `base`. None for a buffer that is reached by address.
  Type cell = none;
  /// For a slice whose bounds are checked, the size of the elements that the slot after its address
  /// counts. Otherwise 0.
  std::uint32_t counted_bytes = 0;

  /// Whether the byte offset of any valid access, and of anything within `max_displacement` of it,
  /// fits an i32. Offsets may then be computed modulo 2^32, and extended by sign.
  bool is_compact() const { return bytes <= max_compact_bytes; }
};

/// A launch passes 64-bit slots, with each value in the low bits. These come before the user's.
inline constexpr std::uint32_t report_slot = 0;  ///< The address of the stream's Report.
inline constexpr std::uint32_t kernel_slot = 1;  ///< An i32 that names the kernel in that Report.
inline constexpr std::uint32_t cover_slot = 2;   ///< The three extents of Grid::cover.
inline constexpr std::uint32_t first_argument_slot = 5;

/// The entry of Interface::memories for the Report.
inline constexpr std::uint32_t report_memory = 0;

/// An i32 argument by which the kernel divides. The launch fills three more slots from it.
struct Divisor {
  std::uint32_t slot;
  bool is_signed;
  std::uint32_t first_derived_slot;
};

/// Where one 32-bit word of a shader's parameters comes from. A grid may be split into several
/// dispatches, so its size and each one's first block are among them.
struct Word {
  enum class Source : std::uint8_t { slot_low, slot_high, first_block, block_count };

  Source source;
  /// A slot or an axis.
  std::uint32_t index;

  bool operator==(const Word&) const = default;
};

/// A buffer of the device's that holds private arrays too large for its driver. Each block of a
/// dispatch has a part of its own, by its number along x.
struct Scratch {
  static constexpr std::uint64_t bytes = std::uint64_t{256} << 20;

  std::uint32_t slot;
  /// The most blocks in a dispatch, a power of two.
  std::uint32_t blocks;
};

/// A part of a cooperative matrix that `native` operations name by its position. In PTX it is one
/// register of 32 bits, and has no shape. In a shader it is a whole matrix of the hardware's.
struct Fragment {
  enum class Use : std::uint8_t { left, right, sum };

  MatrixFormat format = MatrixFormat::i32;
  Use use = Use::sum;
  std::uint8_t rows = 0;
  std::uint8_t columns = 0;
};

/// A product that a graphics device computes, of `size` by `depth` and `depth` by `size` elements.
struct MatrixUnit {
  MatrixFormat format;
  std::uint8_t size;
  std::uint8_t depth;
};

/// Describes a tensor argument to the copy engine. The launch fills its slots from the tensor's.
struct TensorMap {
  static constexpr unsigned slots = 16;
  /// Of its first slot, in slots.
  static constexpr unsigned alignment = 8;

  std::uint32_t tensor_slot;
  std::uint32_t rank;
  std::uint32_t element_bytes;
  /// What one copy moves, along the last two dimensions.
  std::uint32_t rows;
  std::uint32_t columns;
  std::uint32_t swizzle_bytes;
  std::uint32_t first_slot = 0;
  SourceLocation where = {};
};

/// A user's own instructions.
struct Assembly {
  std::string text;
  std::vector<Type> results;
};

struct Interface {
  Extents block = {1, 1, 1};
  unsigned warp_size = 1;
  Math math = Math::standard;
  /// Without it, only the passes run that a target needs. Tests compare both ways.
  bool optimizes = true;
  std::uint32_t slot_count = first_argument_slot;
  /// Some may be unused: see `used_memories`.
  std::vector<Memory> memories;
  std::vector<Divisor> divisors;
  /// The user's lines, if the target wants them.
  std::vector<SourceLocation> lines;
  /// The slot for an i32 that is not zero, and tells this launch from its stream's others.
  std::optional<std::uint32_t> launch_slot;
  /// In a shader, a `parameter` is an i32, and its attribute a position in these.
  std::vector<Word> words;
  std::optional<Scratch> scratch;
  std::vector<Fragment> fragments;
  std::vector<TensorMap> tensor_maps;
  std::vector<Assembly> assemblies;
  /// The blocks along x that run together.
  unsigned cluster_blocks = 1;
  /// The blocks whose registers must fit one processor at once; 0 leaves that to the driver.
  unsigned resident_blocks = 0;
  /// What profilers are to call it. It is empty unless they ask, and may hold any character.
  std::string name;

  unsigned block_size() const { return block[0] * block[1] * block[2]; }
  Type ballot_type() const { return warp_size > 32 ? i64 : i32; }
  unsigned warp_count() const { return (block_size() + warp_size - 1) / warp_size; }

  /// The number of words, if this is none of them.
  std::size_t position_of(Word word) const {
    return static_cast<std::size_t>(std::ranges::find(words, word) - words.begin());
  }

  /// Adds a memory that overlaps no other.
  std::uint32_t add_memory(Memory memory) {
    memory.alias_group = static_cast<std::uint32_t>(memories.size());
    memories.push_back(std::move(memory));
    return memories.back().alias_group;
  }
};

/// Where kernels leave their first failure, and what they print. The log follows it in memory.
///
/// A thread that fails a `check` changes `claimed` from 0 to 1 atomically and, if it was the one to
/// do so, fills in the rest. Then it ends.
struct Report {
  std::uint32_t claimed;
  std::uint32_t kernel;
  std::uint32_t site;
  /// In the block, with x running fastest.
  std::uint32_t thread;
  /// The check's operands after its condition, extended with zeros.
  std::uint64_t details[4];
  std::uint32_t block[3];
  /// The latest launch with a `launch_slot` in which a check has failed.
  std::uint32_t failed_launch;
  /// The 64-bit words of the log that have been asked for, which may be more than it has. Each
  /// line takes one for its kernel (high half) and its site plus one, and one for each value.
  std::uint64_t log_words;
};

/// The site of a Report that says that the driver has cut a loop short.
inline constexpr std::uint32_t cut_loop_site = 0xffffffff;

inline constexpr std::size_t log_capacity_words = std::size_t{1} << 19;
inline constexpr std::size_t report_bytes = sizeof(Report) + 8 * log_capacity_words;

}  // namespace tessel::ir
