// A CUDA driver with one GPU of sm_90 that runs nothing. It counts calls, and fails where told to.
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace {

std::mutex mutex;
std::map<std::string, int> planted;
std::map<std::string, int> calls;

int outcome(const char* call) {
  const std::scoped_lock lock(mutex);
  ++calls[call];
  return std::exchange(planted[call], 0);
}

}  // namespace

#define EXPORT extern "C" [[gnu::visibility("default")]]
/// The call leaves its arguments alone.
#define IDLE(name) \
  EXPORT int name() { return outcome(#name); }
/// The call sets what its first argument points to.
#define GIVES(name, value)                                      \
  EXPORT int name(std::add_pointer_t<decltype(value)> result) { \
    *result = value;                                            \
    return outcome(#name);                                      \
  }

// clang-format off
IDLE(cuInit) IDLE(cuGetErrorName) IDLE(cuGetErrorString) IDLE(cuDeviceGet) IDLE(cuDeviceGetName)
IDLE(cuDevicePrimaryCtxRetain) IDLE(cuDevicePrimaryCtxRelease) IDLE(cuCtxPushCurrent_v2)
IDLE(cuCtxPopCurrent_v2) IDLE(cuMemAllocManaged) IDLE(cuMemFree_v2) IDLE(cuMemsetD8Async)
IDLE(cuMemsetD16Async) IDLE(cuMemsetD32Async) IDLE(cuMemcpyDtoDAsync_v2) IDLE(cuMemcpyHtoDAsync_v2)
IDLE(cuModuleLoadDataEx) IDLE(cuModuleUnload) IDLE(cuModuleGetFunction) IDLE(cuFuncSetAttribute)
IDLE(cuLaunchKernel) IDLE(cuStreamCreate) IDLE(cuStreamDestroy_v2) IDLE(cuStreamSynchronize)
IDLE(cuStreamWaitEvent) IDLE(cuEventCreate) IDLE(cuEventDestroy_v2) IDLE(cuEventRecord)
IDLE(cuEventQuery) IDLE(cuEventSynchronize) IDLE(cuEventElapsedTime) IDLE(cuStreamBeginCapture_v2)
IDLE(cuStreamEndCapture) IDLE(cuGraphDestroy) IDLE(cuGraphInstantiateWithFlags)
IDLE(cuGraphExecDestroy) IDLE(cuGraphLaunch)
GIVES(cuDriverGetVersion, 11080) GIVES(cuDeviceGetCount, 1)
GIVES(cuDeviceTotalMem_v2, std::size_t{1} << 30) GIVES(cuMemAlloc_v2, std::uint64_t{1} << 40)

EXPORT int cuDeviceGetAttribute(int* value, int attribute) {
  // clang-format on
  // The processors, the major capability, and the shared memory of a block.
  *value = std::map<int, int>{{16, 1}, {75, 9}, {97, 227 << 10}}[attribute];
  return 0;
}

EXPORT int cuMemcpyDtoHAsync_v2(void* target, std::uint64_t /*source*/, std::size_t bytes) {
  std::memset(target, 0, bytes);
  return 0;
}

/// The next call of that name gives the status.
EXPORT void plant_fault(const char* call, int status) {
  const std::scoped_lock lock(mutex);
  planted[call] = status;
}

EXPORT int count_calls(const char* call) {
  const std::scoped_lock lock(mutex);
  return calls[call];
}
