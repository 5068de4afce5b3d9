#include "testing/cuda_emulator/cuda_emulator.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "testing/cuda_emulator/fiber.h"

namespace lockstep::emulator {
namespace {

constexpr int kWarpSize = 32;
constexpr int kMaxThreads = 1024;

enum class State { kReady, kAtShuffle, kAtBarrier, kDone };

void RunKernels();

struct Thread {
  Fiber fiber{RunKernels};
  State state = State::kDone;
  // At a shuffle: what it offers, and to which lane.
  void* value = nullptr;
  size_t bytes = 0;
  int mask = 0;
};

class Scheduler {  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
 public:
  void RunGrid(int64_t blocks, int threads, const std::function<void()>& kernel) {
    if (blocks < 1 || threads < 1 || threads > kMaxThreads || threads % kWarpSize != 0) {
      Fault("a launch needs at least one block, of whole warps and at most 1024 threads");
    }
    ++launches_;
    kernel_ = &kernel;
    if (std::ssize(threads_) < threads) threads_.resize(threads);
    order_ = Shuffled(threads);
    for (const int block : Shuffled(blocks)) {
      position.block = block;
      position.block_phase = ++position.phase;
      RunBlock();
    }
  }

  // These three are for the fibers.
  Thread& current() { return threads_[position.thread]; }
  void RunKernel() const { (*kernel_)(); }
  void Yield(State state) {
    Thread& thread = current();
    thread.state = state;
    thread.fiber.SwitchTo(NextInRound());
  }

  int64_t launches() const { return launches_; }

 private:
  std::vector<int> Shuffled(int64_t count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    return order;
  }

  // Returns the next ready thread's fiber, or the scheduler's own once each has had its turn.
  // Threads hand over directly because they return to the same place, which the processor then
  // predicts.
  Fiber& NextInRound() {
    while (turn_ < order_.size()) {
      position.thread = order_[turn_++];
      if (current().state == State::kReady) return current().fiber;
    }
    return own_fiber_;
  }

  void RunBlock() {
    const std::span block(threads_.data(), order_.size());
    Release(block);
    while (true) {
      turn_ = 0;
      own_fiber_.SwitchTo(NextInRound());
      bool shuffled = false;
      for (size_t first = 0; first < block.size(); first += kWarpSize) {
        shuffled |= FinishShuffle(block.subspan(first, kWarpSize));
      }
      if (shuffled) continue;
      if (AllAre(State::kDone, block)) return;
      if (!AllAre(State::kAtBarrier, block)) Fault("some threads of a block skip a barrier");
      ++position.phase;
      Release(block);
    }
  }

  // Returns false if the warp is at no shuffle.
  static bool FinishShuffle(std::span<Thread> warp) {
    if (std::ranges::count(warp, State::kAtShuffle, &Thread::state) == 0) return false;
    if (!AllAre(State::kAtShuffle, warp)) Fault("some lanes of a warp skip a shuffle");
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const int other = lane ^ warp[lane].mask;
      if (other >= kWarpSize || warp[other].mask != warp[lane].mask ||
          warp[other].bytes != warp[lane].bytes) {
        Fault("the lanes of a warp are at different shuffles");
      }
      if (other <= lane) continue;
      char* const mine = static_cast<char*>(warp[lane].value);
      std::swap_ranges(mine, mine + warp[lane].bytes, static_cast<char*>(warp[other].value));
    }
    Release(warp);
    return true;
  }

  static bool AllAre(State state, std::span<const Thread> threads) {
    return std::ranges::count(threads, state, &Thread::state) == std::ssize(threads);
  }
  static void Release(std::span<Thread> threads) {
    for (Thread& thread : threads) thread.state = State::kReady;
  }

  Fiber own_fiber_;
  std::vector<Thread> threads_;
  std::vector<int> order_;  // The threads of a block take their turns in this order.
  size_t turn_ = 0;
  const std::function<void()>* kernel_ = nullptr;
  std::minstd_rand random_;
  int64_t launches_ = 0;
};

thread_local Scheduler scheduler;

void RunKernels() {
  while (true) {
    scheduler.RunKernel();
    scheduler.Yield(State::kDone);
  }
}

}  // namespace

void Fault(const char* message) {
  std::fprintf(stderr, "CUDA emulator: %s (block %d, thread %d)\n", message, position.block,
               position.thread);
  std::abort();
}

void SharedCell::Read() {
  if (write_phase_ < position.block_phase) {
    Fault("shared memory is read before it is written; is a barrier missing?");
  }
  if (write_phase_ == position.phase && writer_ != position.thread) {
    Fault("a thread reads shared memory that another has just written; a barrier is missing");
  }
  const bool alone = read_phase_ != position.phase || reader_ == position.thread;
  reader_ = alone ? position.thread : kSeveral;
  read_phase_ = position.phase;
}

void SharedCell::Write() {
  if ((write_phase_ == position.phase && writer_ != position.thread) ||
      (read_phase_ == position.phase && reader_ != position.thread)) {
    Fault("a thread overwrites shared memory that another is using; a barrier is missing");
  }
  writer_ = position.thread;
  write_phase_ = position.phase;
}

void RunGrid(int64_t blocks, int threads, const std::function<void()>& kernel) {
  scheduler.RunGrid(blocks, threads, kernel);
}

void Barrier() { scheduler.Yield(State::kAtBarrier); }

void Exchange(void* value, size_t bytes, int mask) {
  Thread& thread = scheduler.current();
  thread.value = value;
  thread.bytes = bytes;
  thread.mask = mask;
  scheduler.Yield(State::kAtShuffle);
}

int64_t Launches() { return scheduler.launches(); }

}  // namespace lockstep::emulator
