#include "devices/webgpu/aborts.hpp"

#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <mutex>
#include <thread>
#include <tuple>

namespace tessel::webgpu {
namespace {

/// Set while this thread does a call that may abort.
thread_local sigjmp_buf* way_out = nullptr;
struct sigaction earlier_action;

void on_abort(int number, siginfo_t* sender, void* /*context*/) {
  if (way_out != nullptr && sender->si_pid == getpid()) siglongjmp(*way_out, 1);
  // Any other abort takes the course that it would have taken.
  sigaction(number, &earlier_action, nullptr);
  std::ignore = raise(number);
}

void handle_aborts() {
  struct sigaction action{};
  action.sa_sigaction = on_abort;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGABRT, &action, &earlier_action);
}

}  // namespace

/// wgpu has let go of its locks by the time that it aborts. But it frees nothing more on a thread
/// that has panicked, so the call gets a thread that ends with it.
bool survives(detail::Callback<> call) noexcept {
  static std::once_flag once;
  std::call_once(once, handle_aborts);
  bool has_returned = false;
  const auto guarded = [&] {
    sigjmp_buf here;
    if (sigsetjmp(here, 0) == 0) {
      way_out = &here;
      call();
      has_returned = true;
    }
    way_out = nullptr;
  };
  try {
    std::thread(guarded).join();
  } catch (const std::exception&) {
    // There is no room for a thread, and the call may be a submission that cannot be made again.
    guarded();
  }
  return has_returned;
}

}  // namespace tessel::webgpu
