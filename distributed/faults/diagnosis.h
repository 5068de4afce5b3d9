#ifndef LOCKSTEP_DISTRIBUTED_FAULTS_DIAGNOSIS_H_
#define LOCKSTEP_DISTRIBUTED_FAULTS_DIAGNOSIS_H_

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/activity.h"

namespace lockstep {

struct Deadlines {
  using Seconds = std::chrono::duration<double>;
  Seconds silence{60};  // A rank may send no heartbeat for this long.
  Seconds stall{1800};  // A live rank may make no progress for this long.
};

// Works out from heartbeats which rank, if any, is holding up the job. It reads no clock.
//
// A rank that has started more collectives than another is waiting for that one, and is never to
// blame. Of the others, one is to blame if it makes no progress.
class Diagnosis {
 public:
  Diagnosis(std::vector<std::string> hosts, Deadlines deadlines)
      : hosts_(std::move(hosts)), deadlines_(deadlines) {}

  // A rank is watched from its first heartbeat on.
  void OnHeartbeat(int rank, const Status& status);
  void Advance(Deadlines::Seconds time);

  // These return the error with which to end the job. Stall needs heartbeats from all ranks.
  std::optional<std::string> Silence() const;
  std::optional<std::string> Stall() const;
  std::string Death(int rank) const;

 private:
  struct Watched {
    Status status;
    Deadlines::Seconds silent{};
    Deadlines::Seconds idle{};
  };

  // These return text such as "rank 1 on node7" and "at step 3 (backward)".
  std::string Who(const std::vector<int>& ranks) const;
  std::string Where(int rank) const;

  std::vector<std::string> hosts_;
  Deadlines deadlines_;
  std::map<int, Watched> ranks_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_FAULTS_DIAGNOSIS_H_
