#ifndef LOCKSTEP_TRAINERS_DATA_WORKER_POOL_H_
#define LOCKSTEP_TRAINERS_DATA_WORKER_POOL_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace lockstep {

// Threads that work through jobs in the order they were submitted. All of them share the items of
// the oldest submission, so the next batch is ready early and memory does not grow with their
// number.
class WorkerPool {
 public:
  // `worker` is below max(1, workers), and no two concurrent calls get the same one.
  using Work = std::function<void(int64_t item, int worker)>;
  struct Submission;

  // With no workers, Wait does the work. Each thread first calls `on_thread_start`, if it is set.
  // Throws InputError if the system refuses a thread.
  explicit WorkerPool(int workers, const std::function<void()>& on_thread_start = nullptr);
  ~WorkerPool();  // It abandons the items that have not started.

  std::shared_ptr<Submission> Submit(int64_t items, Work work);

  // Returns when the submission is done. Rethrows the exception of its first item that threw.
  void Wait(const std::shared_ptr<Submission>& submission);

 private:
  void Serve(int worker);
  void Stop();
  void RunNextItem(std::unique_lock<std::mutex>& lock, int worker);

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable finished_;
  std::deque<std::shared_ptr<Submission>> queue_;  // Submissions with items that have not started.
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_WORKER_POOL_H_
