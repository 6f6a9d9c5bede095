// Turns a thread's work for one device aside, into a list that can be replayed.
#pragma once

#include <unordered_set>
#include <variant>
#include <vector>

#include "runtime/stream_state.hpp"

namespace tessel::runtime {

/// It applies to the thread that makes it, for as long as it lives.
class Capture final : public Queue {
 public:
  struct Launch {
    const Program* program;
    ir::Extents blocks;
    std::vector<std::uint64_t> slots;
  };
  struct Fill {
    Address target;
    std::uint64_t pattern;
    unsigned pattern_bytes;
    std::size_t count;
  };
  struct Copy {
    Address target;
    Address source;
    std::size_t bytes;
  };
  using Step = std::variant<Launch, Fill, Copy>;

  Capture(StreamState& stream, SourceLocation where);
  ~Capture() override { current = nullptr; }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// Null unless this thread is recording for the device.
  static Capture* of(const DeviceState& device) {
    return current != nullptr && &current->stream_.device() == &device ? current : nullptr;
  }
  /// Where this thread's launches on a stream go.
  static Queue& queue_for(StreamState& stream);
  /// Throws if this thread is recording for the device. `deed` is what it cannot do meanwhile.
  static void forbid(const DeviceState& device, const char* deed);
  /// Makes something live as long as what is being recorded for the device, if anything is.
  template <class T>
    requires std::is_class_v<T>
  static void keep(const DeviceState& device, const std::shared_ptr<T>& used) {
    if (Capture* capture = of(device)) capture->kept.insert(used);
  }

  void launch(const Program& program, const ir::Extents& blocks,
              std::span<const std::uint64_t> slots) override;
  void fill(Address target, std::uint64_t pattern, unsigned pattern_bytes,
            std::size_t count) override;
  void copy(Address target, Address source, std::size_t bytes) override;
  void upload(Address target, const void* source, std::size_t bytes) override;
  void download(void* /*target*/, Address /*source*/, std::size_t /*bytes*/) override {
    refuse("read a buffer");
  }
  std::unique_ptr<Marker> record() override { refuse("time the device or use an event"); }
  void wait(const Marker& /*marker*/) override { refuse("use an event"); }
  void finish() override { refuse("wait for the device"); }

  std::vector<Step> steps;
  std::unordered_set<std::shared_ptr<const void>> kept;
  /// Whether a kernel may write to the stream's Report.
  bool reports = false;

 private:
  [[noreturn]] void refuse(const char* deed) const;

  static inline constinit thread_local Capture* current = nullptr;

  StreamState& stream_;
  SourceLocation where_;
};

}  // namespace tessel::runtime
