#include "testing/cuda_emulator/fiber.h"

#include <algorithm>

namespace lockstep::emulator {
namespace {

// The odd part keeps the tops of many stacks from sharing one set of the cache.
constexpr size_t kStackBytes = (32 << 10) + 320;
constexpr int kSavedRegisters = 6;

// Pushes the registers that the x86-64 ABI has a callee preserve, changes stacks, and pops them.
[[gnu::naked, gnu::noinline]] void SwitchStacks(void** /*from*/, void* /*to*/) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
      "mov %rsp, (%rdi); mov %rsi, %rsp\n"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

}  // namespace

Fiber::Fiber(void (*body)()) : stack_(std::make_unique_for_overwrite<std::byte[]>(kStackBytes)) {
  // The first switch pops the registers and returns into `body`, whose own return address is null.
  void** const frame = reinterpret_cast<void**>(stack_.get() + kStackBytes) - kSavedRegisters - 2;
  std::fill_n(frame, kSavedRegisters + 2, nullptr);
  frame[kSavedRegisters] = reinterpret_cast<void*>(body);
  saved_registers_ = static_cast<void*>(frame);
}

void Fiber::SwitchTo(Fiber& next) { SwitchStacks(&saved_registers_, next.saved_registers_); }

}  // namespace lockstep::emulator
