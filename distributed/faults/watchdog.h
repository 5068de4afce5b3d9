// Ends the whole job, with one message, when any rank fails, dies, freezes or stops making
// progress. That makes it the deadline of every collective, none of which can be cancelled.
//
// A thread in each rank sends rank 0 a heartbeat with the process's Status, and gets one back.
// Rank 0 decides when the job ends and why. The others decide only if rank 0 is what failed.

#ifndef LOCKSTEP_DISTRIBUTED_FAULTS_WATCHDOG_H_
#define LOCKSTEP_DISTRIBUTED_FAULTS_WATCHDOG_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "distributed/faults/diagnosis.h"
#include "distributed/faults/failure.h"
#include "distributed/faults/roster.h"

namespace lockstep {

class Watchdog {
 public:
  struct Options {
    int rank = 0;
    Deadlines deadlines;
    std::function<void()> on_thread_start;
    std::function<void(const Failure&)> report;  // It runs once, before the exit.
  };

  // While this object lives on rank 0, all of the job's work is saved or being saved. A stop signal
  // to any rank then ends all ranks at once, and `exit_message` is logged.
  class NothingToSave {
   public:
    NothingToSave(Watchdog& watchdog, std::string exit_message);
    NothingToSave(const NothingToSave&) = delete;
    NothingToSave& operator=(const NothingToSave&) = delete;
    ~NothingToSave();

   private:
    Watchdog& watchdog_;
  };

  Watchdog(Roster roster, Options options);
  // Waits until every rank has reached this destructor.
  ~Watchdog();

  // Ends the job, with this failure's message unless a rank's death is what caused it. A caller
  // that has a Hold gives it up here.
  [[noreturn]] void Fail(const Failure& failure, std::shared_ptr<const void> hold = nullptr);

  // Keep the result while writing a file. Until it is released, neither a stop signal nor a rank's
  // error ends the process, and a death or a stall waits for up to two seconds.
  std::shared_ptr<const void> Hold() const { return hold_; }

 private:
  using Seconds = Deadlines::Seconds;

  void Run();
  void Wake() const;
  void Beat();
  void Handle(int peer, const Fields& message);
  // Keeps the failure unless one of higher precedence is known.
  void Suspect(int precedence, Failure failure);
  void Decide();
  void SendToAll(const Fields& message);
  [[noreturn]] void End(const Failure& failure);

  Roster roster_;
  const Options options_;
  const FileDescriptor wake_;
  const std::shared_ptr<const void> hold_ = std::make_shared<int>();
  std::atomic<bool> finishing_ = false;

  std::mutex mutex_;
  std::optional<Failure> own_failure_;
  std::optional<std::string> exit_message_;

  // Only the watchdog's thread uses these.
  Diagnosis diagnosis_;
  std::optional<Failure> verdict_;
  int precedence_ = 0;
  Seconds verdict_age_{};
  int signal_ = 0;
  std::set<int> finished_;
  bool over_ = false;

  std::thread thread_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_FAULTS_WATCHDOG_H_
