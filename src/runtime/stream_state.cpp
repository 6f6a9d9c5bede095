#include "runtime/stream_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "lower/division.hpp"
#include "runtime/capture.hpp"
#include "runtime/device_state.hpp"
#include "runtime/supervision.hpp"
#include "runtime/tensor_map.hpp"
#include "support/failure.hpp"
#include "support/float_environment.hpp"

namespace tessel::runtime {
namespace {

/// A value may spoil a format that was sound when it was traced, by being a negative width.
std::string text_of(const lang::Site& site, std::span<const std::uint64_t> words) {
  try {
    return site.text(words);
  } catch (const fmt::format_error& error) {
    return fmt::format("{} ({})", site.format, error.what());
  }
}

}  // namespace

StreamState::StreamState(DeviceState& device)
    : device_(device),
      queue_(device.backend().new_queue()),
      report_(device.backend().allocate(ir::report_bytes).value_or(0)) {
  if (report_ == 0) {
    fail<OutOfMemory>({}, "{} has no room for the {} bytes that a stream needs", device.name(),
                      grouped(ir::report_bytes));
  }
  queue_->fill(report_, 0, 1, sizeof(ir::Report));
}

StreamState::~StreamState() { device_.backend().release(report_, ir::report_bytes); }

void StreamState::launch(const Variant& variant, const Geometry& geometry, Arguments& arguments) {
  std::vector<std::uint64_t>& slots = arguments.slots;
  slots.resize(variant.slot_count);
  slots[ir::report_slot] = report_;
  slots[ir::kernel_slot] = variant.kernel;
  for (const ir::Divisor& divisor : variant.divisors) lower::derive_slots(divisor, slots);
  if (variant.tables) slots[variant.tables->slot] = variant.tables->address;
  for (const ir::TensorMap& map : variant.tensor_maps) {
    device_.backend().encode(values_of(map, slots),
                             std::span(slots).subspan(map.first_slot, ir::TensorMap::slots));
  }
  Supervision::note_launch(*this, arguments.buffers);
  const std::unique_lock lock = expect_reports_if(variant.reports);
  if (variant.reports && variant.launch_slot)
    slots[*variant.launch_slot] = ++launch_count_ | ir::i32.sign_bit();
  Capture::queue_for(*this).launch(*variant.program, geometry.blocks, slots);
}

std::unique_lock<std::mutex> StreamState::expect_reports_if(bool reports) {
  if (!reports) return {};
  std::unique_lock lock(mutex_);
  may_have_reports_ = true;
  if (Capture* capture = Capture::of(device_)) capture->reports = true;
  return lock;
}

std::optional<std::string> StreamState::collect() {
  Capture::forbid(device_, "wait for the device or read a buffer");
  queue_->finish();
  // A failed check comes first, since a thread that it ended may have caused the fault.
  std::optional<std::string> fault = queue_->take_fault();
  if (!may_have_reports_) return fault;
  const std::scoped_lock lock(mutex_);
  ir::Report report{};
  queue_->download(&report, report_, sizeof report);
  may_have_reports_ = false;
  if (report.claimed == 0 && report.log_words == 0) return fault;

  const StandardFloatEnvironment environment;
  if (report.log_words != 0) write_log(report.log_words);
  queue_->fill(report_, 0, 1, sizeof report);
  return report.claimed != 0 ? std::optional(describe(report)) : fault;
}

void StreamState::write_log(std::uint64_t words_asked) {
  std::vector<std::uint64_t> log(std::min<std::uint64_t>(words_asked, ir::log_capacity_words));
  queue_->download(log.data(), report_ + sizeof(ir::Report), 8 * log.size());
  std::string text;
  for (std::span<const std::uint64_t> rest = log; !rest.empty() && rest[0] != 0;) {
    const lang::Site* site = device_.kernels().site(static_cast<std::uint32_t>(rest[0] >> 32),
                                                    static_cast<std::uint32_t>(rest[0]) - 1);
    if (site == nullptr || site->kinds.size() >= rest.size()) break;
    text += text_of(*site, rest.subspan(1)) + '\n';
    rest = rest.subspan(1 + site->kinds.size());
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  if (words_asked > log.size()) {
    fmt::print(stderr,
               "warning: kernels printed {} lines and values since the last sync(), and "
               "only the first {} are kept; print less, or sync more often\n",
               grouped(words_asked), grouped(log.size()));
  }
}

std::string StreamState::describe(const ir::Report& report) const {
  if (report.site == ir::cut_loop_site) {
    return fmt::format(
        "a warp's loops ran past the {} iterations that the driver of {} allows in all, so the "
        "launch's results are wrong; use more threads, or more launches",
        grouped(device_.profile().features.max_loop_iterations), device_.name());
  }
  const lang::Site* site = device_.kernels().site(report.kernel, report.site);
  if (site == nullptr) return "a kernel wrote outside its buffers; launch it with Bounds::checked";
  const std::string text = text_of(*site, report.details);
  const char* heading = site->built_in ? "" : text.empty() ? "a check failed" : "a check failed: ";
  return located(site->where, fmt::format("{}{}, in thread {} of block ({})", heading, text,
                                          report.thread, fmt::join(report.block, ", ")));
}

}  // namespace tessel::runtime
