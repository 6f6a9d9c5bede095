// Each allocation, compile and submission that the runtime asks of a device fails in turn.
#include "runtime/allocation.hpp"
#include "runtime/device_state.hpp"
#include "stress/stress.hpp"
#include "stress/sweep.hpp"

namespace tessel::test {
namespace {

using namespace runtime;

Faults faults;

void may_fail(const char* call) {
  if (faults.strike(call)) throw DeviceError(call);
}

/// Owns what a real device has made, and counts it.
template <class Interface>
struct Counted : Interface {
  explicit Counted(std::unique_ptr<Interface> made) : real(std::move(made)) { ++faults.live; }
  ~Counted() override { --faults.live; }

  static Interface& behind(const Interface& given) {
    return *static_cast<const Counted&>(given).real;
  }

  std::unique_ptr<Interface> real;
};

struct FaultyMarker final : Counted<Marker> {
  using Counted::Counted;

  bool done() const override { return may_fail("done"), real->done(); }
  void wait() const override { may_fail("wait for a marker"), real->wait(); }
  double seconds_since(const Marker& start) const override {
    return may_fail("seconds_since"), real->seconds_since(behind(start));
  }
};

struct FaultyQueue final : Counted<Queue> {
  using Counted::Counted;

  void launch(const Program& program, const ir::Extents& blocks,
              std::span<const u64> slots) override {
    may_fail("launch"), real->launch(Counted<Program>::behind(program), blocks, slots);
  }
  void fill(Address target, u64 pattern, unsigned bytes, std::size_t count) override {
    may_fail("fill"), real->fill(target, pattern, bytes, count);
  }
  void copy(Address target, Address source, std::size_t bytes) override {
    may_fail("copy"), real->copy(target, source, bytes);
  }
  void upload(Address target, const void* source, std::size_t bytes) override {
    may_fail("upload"), real->upload(target, source, bytes);
  }
  void download(void* target, Address source, std::size_t bytes) override {
    may_fail("download"), real->download(target, source, bytes);
  }
  std::unique_ptr<Marker> record() override {
    return may_fail("record"), std::make_unique<FaultyMarker>(real->record());
  }
  void wait(const Marker& marker) override {
    may_fail("wait"), real->wait(FaultyMarker::behind(marker));
  }
  void finish() override { may_fail("finish"), real->finish(); }
  std::optional<std::string> take_fault() override { return real->take_fault(); }
};

struct FaultyModule final : ForeignModule {
  explicit FaultyModule(std::unique_ptr<ForeignModule> under) : real(std::move(under)) {}

  std::unique_ptr<Program> program(const ptx::Function& kernel, const ir::Extents& threads,
                                   std::uint32_t shared_bytes) override {
    may_fail("program");
    return std::make_unique<Counted<Program>>(real->program(kernel, threads, shared_bytes));
  }

  std::unique_ptr<ForeignModule> real;
};

/// It lies over a device that stays open, so that what it leaks is not freed with it.
struct FaultyBackend final : Backend {
  explicit FaultyBackend(Backend& under) : real(under) {}

  template <class Memory>
  static Memory counted(Memory memory) {
    faults.live += memory ? 1 : 0;
    return memory;
  }

  std::string description() const override { return real.description(); }
  const ir::Profile& profile() const override { return real.profile(); }
  std::optional<Address> allocate(std::size_t bytes) override {
    may_fail("allocate");
    return faults.strike("room") ? std::nullopt : counted(real.allocate(bytes));
  }
  std::optional<Mapping> allocate_mapped(std::size_t bytes) override {
    may_fail("allocate_mapped");
    return faults.strike("mapped room") ? std::nullopt : counted(real.allocate_mapped(bytes));
  }
  void release(Address address, std::size_t bytes) noexcept override {
    --faults.live;
    real.release(address, bytes);
  }
  std::unique_ptr<Queue> new_queue() override {
    return may_fail("new_queue"), std::make_unique<FaultyQueue>(real.new_queue());
  }
  std::unique_ptr<Program> load(const ir::Function& kernel) override {
    return may_fail("load"), std::make_unique<Counted<Program>>(real.load(kernel));
  }
  std::unique_ptr<ForeignModule> load_foreign(const ptx::Module& module) override {
    return may_fail("load_foreign"), std::make_unique<FaultyModule>(real.load_foreign(module));
  }

  Backend& real;
};

TEST_P(Stress, EachCallOfABackEndMayFail) {
  const Buffer<u8> holder = open().alloc<u8>(0);
  Backend& real = holder.span().allocation->device().backend();
  fail_each_call({faults, [&] {
                    return Device(std::make_shared<DeviceState>(
                        "faulty", std::make_unique<FaultyBackend>(real)));
                  }});
}

}  // namespace
}  // namespace tessel::test
