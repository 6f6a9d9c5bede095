// Kernels from outside, such as nvcc's, on the devices that run PTX.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include <tessel/runtime/buffer.hpp>

namespace tessel {
namespace runtime {
class PtxState;
}

/// An argument for a PTX kernel. It is checked against the kernel's signature.
class PtxArgument {
 public:
  /// A number, which is converted to its parameter's type and must fit it.
  template <Element T>
  PtxArgument(T number)
      : kind_(detail::kind_of<T>), bytes_(reinterpret_cast<const char*>(&number), sizeof number) {}
  /// For a parameter of 64 bits, which gets the address.
  template <Storable T>
  PtxArgument(const Buffer<T>& buffer) : span_(buffer.span()) {}
  /// A struct, for a parameter of as many bytes.
  template <class T>
    requires std::is_class_v<T> && std::is_trivially_copyable_v<T> && (!Element<T>)
  PtxArgument(const T& value) : bytes_(reinterpret_cast<const char*>(&value), sizeof value) {}

  /// A copy of these bytes, likewise.
  static PtxArgument from_bytes(std::span<const std::byte> bytes) {
    PtxArgument argument(std::array<char, 1>{});
    argument.bytes_.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return argument;
  }

 private:
  friend class runtime::PtxState;

  std::optional<detail::Kind> kind_;
  std::string bytes_;
  std::optional<detail::Span> span_;
};

/// What `launch` takes in place of a function.
class PtxKernel {
 public:
  PtxKernel(std::shared_ptr<runtime::PtxState> state, std::string name)
      : state_(std::move(state)), name_(std::move(name)) {}

  /// The same kernel, with this size for its `.extern .shared` arrays.
  PtxKernel with_shared_bytes(std::size_t bytes) const {
    PtxKernel sized = *this;
    sized.shared_bytes_ = bytes;
    return sized;
  }

 private:
  friend class Stream;

  std::shared_ptr<runtime::PtxState> state_;
  std::string name_;
  std::size_t shared_bytes_ = 0;
};

/// What `Device::load_ptx` gives. Copies and kernels share it, and with it the module's variables.
class PtxModule {
 public:
  explicit PtxModule(std::shared_ptr<runtime::PtxState> state) : state_(std::move(state)) {}

  /// Throws an ArgumentError that lists the kernels, if none has this name.
  PtxKernel kernel(std::string_view name) const;

 private:
  std::shared_ptr<runtime::PtxState> state_;
};

}  // namespace tessel
