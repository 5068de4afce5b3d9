#include "trainers/engine/background_writer.h"

namespace lockstep {

void BackgroundWriter::Start(std::function<void()> write) {
  Wait();
  thread_ = std::jthread([this, write = std::move(write), hold = rank_.watchdog.Hold()]() mutable {
    try {
      rank_.on_thread_start();
      std::exchange(write, nullptr)();
      hold.reset();
    } catch (const std::exception& error) {
      rank_.watchdog.Fail({1, error.what()}, std::move(hold));
    }
  });
}

void BackgroundWriter::Wait() {
  if (thread_.joinable()) thread_.join();
}

}  // namespace lockstep
