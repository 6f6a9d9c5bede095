// What the stand-in reports of a shader.
#pragma once

#include <stdexcept>
#include <string>

namespace tessel::stand_in {

/// Whether shaders can run here: on x86-64, in a build with LLVM, with clang++-19 on the PATH.
bool has_compiler();

/// A fault in a shader, or in the way that it was dispatched.
class Finding : public std::runtime_error {
 public:
  enum class Kind {
    compile,        ///< The source is not in the language.
    binding,        ///< A slot is repeated, out of range or unbound, or a limit is exceeded.
    bounds,         ///< An access is outside the memory that its pointer came from.
    alignment,      ///< An address is not a multiple of its type's alignment.
    race,           ///< Two threads of a threadgroup conflict, with no barrier between.
    barrier_flags,  ///< There is a barrier between, but it does not order that memory.
    divergence,     ///< Threads that must act together do not.
    hang,           ///< A threadgroup ran past its limit of loop iterations.
  };

  Finding(Kind what, int where, const std::string& message)
      : std::runtime_error(where > 0 ? "line " + std::to_string(where) + ": " + message : message),
        kind(what),
        line(where) {}

  Kind kind;
  /// The line of the source as given, whatever `#line` says, or 0 if none is known.
  int line;
};

}  // namespace tessel::stand_in
