// Rewrites the Metal that Slang generates, so that Apple's compiler folds the addresses in its
// matrix loops. Link to `tessel::msl`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tessel::msl {

/// What the host can offer to the rewritten kernel.
struct Options {
  /// The most bytes that the host will bind at `[[threadgroup(0)]]`.
  std::size_t max_scratch_bytes = 8192;
};

/// What `optimize` did with a shader.
enum class Outcome : std::uint8_t {
  /// The shader has been given all three properties, and the result has been verified.
  rewritten,
  /// The shader is the result of an earlier rewrite, and has been verified again.
  already_optimized,
  /// The shader has been left as it is.
  declined,
};

/// Why a shader was left as it is.
struct Decline {
  /// One line of prose, whose wording may change between versions.
  std::string reason;
  /// The line of the text, from 1, whatever its `#line` directives say.
  std::size_t line = 0;
  /// The same place, in bytes from the start of the text.
  std::size_t offset = 0;
};

/// A shader, and what the host must know to run it.
struct Result {
  /// Which of the other members are set.
  Outcome outcome = Outcome::declined;
  /// The shader to compile. Unless it was rewritten, this is the input, byte for byte.
  std::string text;
  /// The name of the kernel that takes the scratch. Empty if declined.
  std::string kernel;
  /// The length to bind at `[[threadgroup(0)]]`, a multiple of 16. Zero if declined.
  std::size_t scratch_bytes = 0;
  /// Set only if declined.
  Decline decline;
};

/// Moves the kernel's threadgroup arrays into one parameter, makes its matrix loops walk pointers,
/// and marks those loops for unrolling; or does none of it. Any bytes may be passed: what cannot be
/// parsed is declined, and not thrown.
[[nodiscard]] Result optimize(std::string_view source, const Options& options = {});

}  // namespace tessel::msl
