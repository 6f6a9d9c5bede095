// A CPU or a GPU that runs kernels.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tessel/lang/simd.hpp>
#include <tessel/runtime/stream.hpp>

namespace tessel {
namespace runtime {
class DeviceState;
}

/// A device that can be opened.
struct DeviceInfo {
  /// What `Device::open` takes, such as "cuda:0".
  std::string name;
  /// The hardware, in its maker's words.
  std::string description;
  Features features;
};

/// An open device, with its own buffers and compiled kernels. Copies refer to the same one, and any
/// thread may use it. It stays open while any of its buffers or streams exists.
class Device {
 public:
  /// The devices of this machine, fastest first.
  static std::vector<DeviceInfo> list();
  /// Opens the device that $TESSEL_DEVICE names, or else the fastest.
  static Device open();
  /// Opens "cpu", "cuda" or "emulator", with an optional ":index".
  static Device open(std::string_view name);

  explicit Device(std::shared_ptr<runtime::DeviceState> state);

  const std::string& name() const;
  const std::string& description() const;
  const Features& features() const;

  /// A buffer of zeros.
  template <Storable T>
  Buffer<T> alloc(detail::Count count, SourceLocation where = SourceLocation::current()) const {
    Buffer<T> buffer = alloc_uninitialized<T>(count, where);
    buffer.span().fill(nullptr);
    return buffer;
  }

  /// A buffer with unspecified contents.
  template <Storable T>
  Buffer<T> alloc_uninitialized(detail::Count count,
                                SourceLocation where = SourceLocation::current()) const {
    return Buffer<T>(allocate(detail::element_type_of<T>, count, where));
  }

  /// A buffer of zeros that the host reads and writes in place, through `Buffer::mapped`. It needs
  /// `features().mapped_memory`.
  template <Storable T>
  Buffer<T> alloc_mapped(detail::Count count,
                         SourceLocation where = SourceLocation::current()) const {
    Buffer<T> buffer(allocate(detail::element_type_of<T>, count, where, detail::Placement::mapped));
    buffer.span().fill(nullptr);
    return buffer;
  }

  /// A buffer with a copy of a contiguous range.
  template <detail::Contiguous R>
    requires Storable<detail::RangeElement<R>>
  auto upload(const R& values, SourceLocation where = SourceLocation::current()) const {
    auto buffer = alloc_uninitialized<detail::RangeElement<R>>(std::size(values), where);
    buffer.write(values, where);
    return buffer;
  }

  template <Storable T>
  Buffer<T> upload(std::initializer_list<T> values,
                   SourceLocation where = SourceLocation::current()) const {
    return upload<std::initializer_list<T>>(values, where);
  }

  /// The most lanes, a power of two, that one load of this device takes from each of these buffers,
  /// given where they start, and that divide their sizes.
  template <Storable... T>
  Width simd_width(const Buffer<T>&... buffers) const {
    return widest_for({&buffers.span()...});
  }

  /// Parses, checks and loads a module of PTX, on "cuda" or "emulator". `name` is what messages
  /// call it.
  PtxModule load_ptx(std::string text, std::string name = "<ptx>") const;

  /// `Stream::launch` on the device's own stream.
  template <detail::Any Kernel, detail::Any... A>
  void launch(const Kernel& kernel, const Grid& grid, const A&... arguments) const {
    main_.launch(kernel, grid, arguments...);
  }

  /// `Stream::capture` on the device's own stream.
  Recording capture(const std::function<void()>& work,
                    SourceLocation where = SourceLocation::current()) const {
    return main_.capture(work, where);
  }

  /// Waits for every stream, and throws what went wrong in them.
  void sync() const;

  /// A new stream.
  Stream stream() const;
  /// The stream that `launch` uses.
  const Stream& default_stream() const { return main_; }

  /// Calls `work`, waits, and gives the seconds that the device took over what it queued.
  template <std::invocable Work>
  double time(Work&& work) const {
    const Event start = record_all();
    work();
    const Event end = record_all();
    sync();
    return end.seconds_since(start);
  }

  /// Gives the memory that the pool keeps for later buffers back to the system.
  void release_unused_memory() const;

 private:
  friend class detail::Trial;

  detail::Span allocate(detail::ElementType type, detail::Count count, SourceLocation where,
                        detail::Placement placement = detail::Placement::device) const;
  Width widest_for(std::initializer_list<const detail::Span*> spans) const;
  Event record_all() const;

  std::shared_ptr<runtime::DeviceState> state_;
  Stream main_;
};

}  // namespace tessel
