#include "devices/webgpu/context.hpp"

#include <sstream>
#include <tuple>

#include "support/failure.hpp"

namespace tessel::webgpu {
namespace {

/// wgpu spreads a message over many lines.
std::string in_one_line(WGPUStringView message) {
  std::istringstream words(text_of(message));
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

/// wgpu mostly reports a loss as a mistake in the call that met it.
bool tells_of_loss(std::string_view message) {
  return message.find("device is lost") != std::string_view::npos;
}

}  // namespace

Context::Context(WGPUAdapter adapter)
    : has_timestamps_(wgpu().AdapterHasFeature(adapter, WGPUFeatureName_TimestampQuery) != 0) {
  wgpu().AdapterGetLimits(adapter, &limits_);
  const WGPUFeatureName timestamps = WGPUFeatureName_TimestampQuery;
  WGPUDeviceDescriptor wanted{};
  wanted.requiredFeatureCount = has_timestamps_ ? 1 : 0;
  wanted.requiredFeatures = &timestamps;
  wanted.requiredLimits = &limits_;
  const auto on_loss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView message,
                          void* context, void*) {
    static_cast<Context*>(context)->record_loss(in_one_line(message));
  };
  const auto on_error = [](const WGPUDevice*, WGPUErrorType, WGPUStringView message, void* context,
                           void*) {
    static_cast<Context*>(context)->record_failure(in_one_line(message));
  };
  wanted.deviceLostCallbackInfo = {nullptr, WGPUCallbackMode_AllowSpontaneous, on_loss, this,
                                   nullptr};
  wanted.uncapturedErrorCallbackInfo = {nullptr, on_error, this, nullptr};

  // wgpu answers before it returns.
  std::string refusal;
  const auto on_answer = [](WGPURequestDeviceStatus, WGPUDevice device, WGPUStringView message,
                            void* context, void* reason) {
    static_cast<Context*>(context)->device_.reset(device);
    *static_cast<std::string*>(reason) = in_one_line(message);
  };
  const WGPURequestDeviceCallbackInfo answer{nullptr, WGPUCallbackMode_AllowSpontaneous, on_answer,
                                             this, &refusal};
  if (!survives([&] { wgpu().AdapterRequestDevice(adapter, &wanted, answer); })) {
    refusal = "wgpu has printed why";
  }
  if (!device_) fail<DeviceError>({}, "WebGPU refused to open the device: {}", refusal);
  queue_.reset(wgpu().DeviceGetQueue(device()));
}

/// wgpu polls a device as it releases it, which fails for a lost one.
Context::~Context() {
  queue_.reset();
  if (is_lost_) std::ignore = device_.release();
  if (device_) survives([this] { device_.reset(); });
}

void Context::guard(const char* what, detail::Callback<> call) {
  if (!is_lost_ && !survives(call))
    record_loss(fmt::format("{} failed, and wgpu has printed why", what));
}

void Context::poll(bool waits, const WGPUSubmissionIndex* through) {
  guard("a wait", [&] { wgpu().DevicePoll(device(), waits ? 1 : 0, through); });
}

void Context::keep(const std::exception_ptr& failure) {
  const std::scoped_lock lock(failure_mutex_);
  if (!failure_) failure_ = failure;
  has_failed_ = true;
}

void Context::record_loss(std::string_view cause) {
  is_lost_ = true;
  keep(std::make_exception_ptr(DeviceLost(fmt::format(
      "the WebGPU device is lost, and its buffers with it ({}); if a kernel ran for longer than "
      "the driver allows, use shorter launches",
      cause))));
}

void Context::record_failure(std::string_view cause) {
  if (tells_of_loss(cause)) return record_loss(cause);
  keep(std::make_exception_ptr(DeviceLost(fmt::format(
      "WebGPU refused some work, whose results are missing ({}); open the device again", cause))));
}

void Context::check() const {
  if (!has_failed_) return;
  const std::scoped_lock lock(failure_mutex_);
  std::rethrow_exception(failure_);
}

std::optional<std::string> Context::attempt(std::string_view what,
                                            const std::function<void()>& make) {
  check();
  constexpr WGPUErrorFilter filters[] = {WGPUErrorFilter_OutOfMemory, WGPUErrorFilter_Validation};
  for (const WGPUErrorFilter filter : filters) wgpu().DevicePushErrorScope(device(), filter);
  make();
  std::optional<std::string> refusal;
  const auto on_end = [](WGPUPopErrorScopeStatus, WGPUErrorType type, WGPUStringView message,
                         void* reason, void*) {
    if (type == WGPUErrorType_NoError) return;
    *static_cast<std::optional<std::string>*>(reason) = in_one_line(message);
  };
  for (std::size_t i = 0; i < std::size(filters); ++i) {
    wgpu().DevicePopErrorScope(
        device(), {nullptr, WGPUCallbackMode_AllowSpontaneous, on_end, &refusal, nullptr});
  }
  if (refusal && tells_of_loss(*refusal)) {
    record_loss(fmt::format("the driver failed to make {}: {}", what, *refusal));
  }
  check();
  return refusal;
}

Owned<WGPUBuffer> Context::new_buffer(std::size_t bytes, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor wanted{nullptr, {}, usage, bytes, 0};
  Owned<WGPUBuffer> buffer;
  if (attempt("a buffer", [&] { buffer.reset(wgpu().DeviceCreateBuffer(device(), &wanted)); }))
    buffer.reset();
  return buffer;
}

Owned<WGPUBuffer> Context::new_work_buffer(std::size_t bytes, WGPUBufferUsage usage) {
  Owned<WGPUBuffer> buffer = new_buffer(bytes, usage);
  if (!buffer) fail<OutOfMemory>({}, "WebGPU has no room for {} bytes to work in", grouped(bytes));
  return buffer;
}

}  // namespace tessel::webgpu
