#include "stand_in/engine/fiber.hpp"

#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <system_error>
#include <vector>

// A continuation is a stack pointer, below the six registers that a callee saves.
asm(R"(
  .pushsection .text
  .globl tessel_stand_in_switch
  .type tessel_stand_in_switch, @function
tessel_stand_in_switch:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  pushq %\saved
  .endr
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  popq %\saved
  .endr
  ret
  .popsection
)");

namespace tessel::stand_in {
namespace {

constexpr std::size_t mapped_bytes = std::size_t{1} << 20;
constexpr std::size_t guard_bytes = 4096;

struct Unmap {
  void operator()(std::byte* memory) const { munmap(memory, mapped_bytes); }
};

}  // namespace

std::span<std::byte> fiber_stack(std::size_t index) {
  thread_local std::vector<std::unique_ptr<std::byte, Unmap>> stacks;
  while (stacks.size() <= index) {
    void* memory = mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    stacks.emplace_back(static_cast<std::byte*>(memory));
    mprotect(memory, guard_bytes, PROT_NONE);
  }
  // Tops at one offset in their pages would compete for a few sets of the cache.
  const std::size_t stagger = index % 64 * 1088;
  return {stacks[index].get() + guard_bytes, mapped_bytes - guard_bytes - stagger};
}

Continuation begin_on(std::span<std::byte> stack, void (*function)()) {
  // Six registers, where to go, and the null return address that `function` is called with.
  std::array<std::uintptr_t, 8> frame{};
  frame[6] = reinterpret_cast<std::uintptr_t>(function);
  return std::memcpy(stack.last(sizeof frame).data(), frame.data(), sizeof frame);
}

}  // namespace tessel::stand_in
