#include "trainers/data/worker_pool.h"

#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"

namespace lockstep {

struct WorkerPool::Submission {
  Work work;
  int64_t items = 0;
  int64_t started = 0;
  int64_t finished = 0;
  std::exception_ptr error;
  int64_t failed_item = 0;
};

WorkerPool::WorkerPool(int workers, const std::function<void()>& on_thread_start) {
  try {
    for (int worker = 0; worker < workers; ++worker) {
      threads_.emplace_back([this, worker, on_thread_start] {
        if (on_thread_start) on_thread_start();
        Serve(worker);
      });
    }
  } catch (const std::exception& error) {
    Stop();
    const size_t started = threads_.size();
    threads_.clear();  // Their stacks may have taken the memory that the message needs.
    throw InputError("cannot start ", workers, " loader threads: the system refused number ",
                     started + 1, " (", error.what(), "); lower --workers");
  }
}

WorkerPool::~WorkerPool() { Stop(); }

void WorkerPool::Serve(int worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    work_arrived_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    RunNextItem(lock, worker);
  }
}

void WorkerPool::Stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  work_arrived_.notify_all();
}

std::shared_ptr<WorkerPool::Submission> WorkerPool::Submit(int64_t items, Work work) {
  auto submission =
      std::make_shared<Submission>(Submission{.work = std::move(work), .items = items});
  const std::lock_guard lock(mutex_);
  if (items > 0) queue_.push_back(submission);
  work_arrived_.notify_all();
  return submission;
}

void WorkerPool::Wait(const std::shared_ptr<Submission>& submission) {
  std::unique_lock lock(mutex_);
  while (threads_.empty() && submission->started < submission->items) RunNextItem(lock, 0);
  finished_.wait(lock, [&] { return submission->finished == submission->items; });
  if (submission->error) std::rethrow_exception(submission->error);
}

void WorkerPool::RunNextItem(std::unique_lock<std::mutex>& lock, int worker) {
  const std::shared_ptr<Submission> submission = queue_.front();
  const int64_t item = submission->started++;
  if (submission->started == submission->items) queue_.pop_front();

  lock.unlock();
  std::exception_ptr error;
  try {
    submission->work(item, worker);
  } catch (...) {
    error = std::current_exception();
  }
  NoteProgress();
  lock.lock();

  if (error && (!submission->error || item < submission->failed_item)) {
    submission->error = error;
    submission->failed_item = item;
  }
  if (++submission->finished == submission->items) finished_.notify_all();
}

}  // namespace lockstep
