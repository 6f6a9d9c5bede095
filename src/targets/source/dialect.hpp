// What the source writer needs to know of a language. Patterns are formats for fmt.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/function.hpp"

namespace tessel::source {

/// How tightly an expression holds together, from the most to the least. `mixed` is for shifts and
/// bitwise operators, whose operands are always set apart.
enum class Binding : std::uint8_t { atom, prefix, product, sum, comparison, mixed };

struct Spelling {
  ir::Op op;
  /// Takes the operands, each at most once.
  std::string_view pattern;
  /// Operands are put in brackets to suit it, unless it is `atom`.
  Binding binding = Binding::atom;
  /// The type of the last operand for which alone the row holds. The first row that fits is taken.
  ir::Type only_for = ir::none;
};

/// Something that a kernel declares if its text has the name. It may use earlier ones.
struct Helper {
  std::string_view name;
  std::string_view text;
};

/// A memory of the kernel.
struct Array {
  const ir::Memory* memory = nullptr;
  std::string name;
  /// The type of its elements: that of its cells, or integers that hold their bits.
  ir::Type stored;
  bool is_written = false;
  /// Whether every access to it is atomic.
  bool is_atomic = false;
  bool has_exchange = false;
};

/// What lies around the statements of a kernel.
struct Frame {
  const ir::Function& kernel;
  /// By memory. One that is not used has no name.
  std::span<const Array> arrays;
  /// The names of `Interface::words`. The statements use these, `thread`, and `block.x` to `.z`.
  std::span<const std::string> words;
  /// The text of the helpers that are used.
  std::string_view helpers;
  std::string_view statements;
};

struct Dialect {
  /// Integers are unsigned.
  std::string (*type)(ir::Type type);
  /// A scalar. If it `must_be_opaque`, the compiler may not evaluate what is computed from it.
  std::string (*literal)(ir::Type type, std::uint64_t bits, bool must_be_opaque);
  /// The pure operations. `{type}` is the type of the result.
  std::span<const Spelling> operations;
  /// Comparisons of integers, turned into their opposites.
  std::span<const Spelling> negations;
  /// Whether a float is NaN.
  std::string_view is_nan;
  /// By operation, or by what an update combines with. They take an array, an index and the values.
  std::span<const Spelling> atomics;
  std::span<const Helper> helpers;

  /// Declarations, which take a `{type}`, a `{name}` and but for the last a `{value}`.
  std::string_view constant;
  std::string_view variable;
  std::string_view blank_variable;
  /// What stands before the braces of a loop with no test.
  std::string_view loop;
  /// A barrier that orders shared memory, and what must be added to it to order buffers.
  std::string_view barrier;
  std::string_view buffer_barrier;
  /// It takes the condition.
  std::string_view block_any;
  /// Notes a failure. It takes the site, and two lists of four words of details.
  std::string_view report;

  /// The whole text.
  std::string (*enclose)(const Frame& frame);
};

}  // namespace tessel::source
