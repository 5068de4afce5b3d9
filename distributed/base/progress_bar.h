#ifndef LOCKSTEP_DISTRIBUTED_BASE_PROGRESS_BAR_H_
#define LOCKSTEP_DISTRIBUTED_BASE_PROGRESS_BAR_H_

#include <chrono>
#include <cstdint>
#include <string>

namespace lockstep {

// Draws a progress bar on rank 0's terminal, and nothing in a pipe or a file. Each call also counts
// as progress for the watchdog. Where bars nest, the inner one shows.
class ProgressBar {
 public:
  // `total` is 0 if it is not known. The estimate of the time left ignores the first `done` items.
  ProgressBar(std::string label, int64_t total, int64_t done = 0)
      : label_(std::move(label)), total_(total), first_(done), done_(done) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Advance(int64_t count = 1);
  void Describe(std::string label, std::string note);

  // The result has at most `columns` characters.
  std::string Text(int columns, double seconds) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  std::string note_;
  int64_t total_;
  int64_t first_;
  int64_t done_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_PROGRESS_BAR_H_
