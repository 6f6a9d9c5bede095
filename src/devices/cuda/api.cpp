#include "devices/cuda/api.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "support/failure.hpp"

namespace tessel::cuda {
namespace {

/// After these the context refuses everything: an uncorrectable or a contained hardware error, an
/// illegal address, a timeout, an assertion, the faults from a broken stack to a failed launch,
/// tensor memory that was not given back, a client that MPS has ended, and another device's error.
constexpr std::array fatal_statuses = {214, 226, 700, 702, 710, 714, 715,
                                       716, 717, 718, 719, 721, 810, 911};

/// It is never unloaded: the driver has threads of its own.
void* open_library() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail<DeviceError>({}, "no CUDA driver was found ({}); install NVIDIA's driver", dlerror());
  }
  return library;
}

std::string describe(Status status) {
  const char* name = nullptr;
  const char* text = nullptr;
  api().error_name.attempt(status, &name);
  api().error_text.attempt(status, &text);
  if (name == nullptr || text == nullptr) return fmt::format("error {}", static_cast<int>(status));
  return fmt::format("{} ({})", text, name);
}

}  // namespace

void* find_symbol(const char* name) {
  static void* const library = open_library();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) fail<DeviceError>({}, "the CUDA driver has no {}; update it", name);
  return symbol;
}

void require(Status status, const char* call) {
  if (status == Status::success) return;
  if (std::ranges::count(fatal_statuses, static_cast<int>(status)) > 0) {
    fail<DeviceLost>({},
                     "the GPU faulted, and its buffers are lost until the program restarts: {}; "
                     "run with bounds checks to find a bad index",
                     describe(status));
  }
  const std::string text = fmt::format("the CUDA driver refused {}: {}", call, describe(status));
  if (status == Status::out_of_memory) throw OutOfMemory(text);
  throw DeviceError(text);
}

const Api& api() {
  static const Api loaded;
  return loaded;
}

const GraphApi& graph_api() {
  static const GraphApi loaded;
  return loaded;
}

}  // namespace tessel::cuda
