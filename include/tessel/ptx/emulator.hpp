// Runs PTX kernels on the host, and reports what they do wrong.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <ranges>

#include <tessel/ptx/syntax.hpp>

namespace tessel::ptx {
namespace emulator {
class LoadedModule;
}

/// A size or a position along three axes.
struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  bool operator==(const Dim3&) const = default;
};

struct Launch {
  Dim3 grid = {};
  Dim3 block = {};
  /// The size of `.extern .shared` arrays.
  std::uint32_t shared_bytes = 0;
  /// Whether to look for races, reads of unwritten memory and divergent barriers too.
  bool check = false;
  /// The most instructions that the warps on one core may run with no block finishing.
  std::uint64_t step_limit = std::uint64_t{1} << 28;
  /// The most cores to use; 0 for all. `check` uses one.
  unsigned cores = 0;
  /// Takes the text of each `printf`. Without it, that goes to standard output.
  std::function<void(std::string_view)> print = {};
};

/// A thread at an instruction.
struct Witness {
  Dim3 block;
  Dim3 thread;
  /// 0 if the module has no source.
  std::uint32_t ptx_line = 0;
  /// From `.loc`, in the function that all others were inlined into. Empty and 0 without one.
  std::string file = {};
  std::uint32_t line = 0;
};

/// What a kernel did wrong. The message has all of it in words.
class Fault : public KernelError {
 public:
  enum class Kind : std::uint8_t {
    out_of_bounds,
    misaligned,
    race,
    unwritten_read,
    divergent_barrier,
    deadlock,
    step_limit,
    assertion,
    trap,
    stack_overflow,
    /// An operand that the ISA does not allow, such as a mask without the thread's own lane.
    illegal_operand,
    /// An instruction or a function that the emulator lacks.
    unsupported
  };

  Fault(Kind of, const std::string& message) : KernelError(message), kind(of) {}

  Kind kind;
  /// For a race, the later access and then the earlier.
  std::vector<Witness> witnesses;
  /// The generic address, if it is about memory.
  std::optional<std::uint64_t> address;
};

/// The value of one parameter of a kernel.
class Argument {
 public:
  enum class Kind : std::uint8_t {
    signed_integer,
    unsigned_integer,
    floating,
    bytes,
    address,
    memory
  };

  /// A number, which is converted to the parameter's type and must fit it.
  template <class T>
    requires std::is_arithmetic_v<T> && (sizeof(T) <= 8)
  Argument(T number)
      : Argument(std::floating_point<T> ? Kind::floating
                 : std::is_signed_v<T>  ? Kind::signed_integer
                                        : Kind::unsigned_integer,
                 &number, sizeof number) {}

  /// Host memory, which the kernel reads and writes in place. It gets the address.
  template <std::ranges::contiguous_range R>
    requires std::is_trivially_copyable_v<std::ranges::range_value_t<R>>
  Argument(R&& range)
      : kind_(Kind::memory),
        memory_(std::as_bytes(std::span(std::ranges::data(range), std::ranges::size(range)))),
        is_writable_(!std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>) {
  }

  /// The bytes of a struct, or of a number of any other type. The parameter must have as many.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  static Argument by_value(const T& value) {
    return {Kind::bytes, &value, sizeof value};
  }

  /// A copy of these bytes, as a value of that kind.
  Argument(Kind kind, const void* first, std::size_t size)
      : kind_(kind), value_(static_cast<const char*>(first), size) {}

  Kind kind() const { return kind_; }
  /// Those of its value, or of its memory.
  std::span<const std::byte> bytes() const {
    return kind_ == Kind::memory ? memory_ : std::as_bytes(std::span(value_));
  }
  bool is_writable() const { return is_writable_; }

 private:
  Kind kind_;
  std::string value_;
  std::span<const std::byte> memory_;
  bool is_writable_ = false;
};

/// A module with its variables. One thread may use it at a time.
class Emulator {
 public:
  /// Throws `InvalidModule` if `check` finds an error.
  explicit Emulator(Module module);

  /// Runs a kernel to its end. Throws a `Fault` at the first thing that it does wrong, or an
  /// `ArgumentError` if the launch does not suit it.
  void run(std::string_view kernel, const Launch& launch, std::span<const Argument> arguments);
  void run(std::string_view kernel, const Launch& launch,
           std::initializer_list<Argument> arguments = {}) {
    run(kernel, launch, std::span(arguments));
  }

  /// Gives host memory an address, for pointers within structs or buffers. The memory must last as
  /// long as kernels use it.
  std::uint64_t attach(std::span<std::byte> memory, std::string name = "attached memory");
  /// The bytes of a `.global` or `.const` variable, which keep their values between runs.
  std::span<std::byte> variable(std::string_view name);

 private:
  std::shared_ptr<emulator::LoadedModule> module_;
};

}  // namespace tessel::ptx
