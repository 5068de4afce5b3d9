// Connects every rank to rank 0. Rank 0 listens on a port of its own, and writes a notice of that
// port and a random id to the store. A rank trusts the notice only once the port answers with the
// same id, so a stale notice from an earlier attempt can neither mislead it nor block it.

#ifndef LOCKSTEP_DISTRIBUTED_MEETING_ROLL_CALL_H_
#define LOCKSTEP_DISTRIBUTED_MEETING_ROLL_CALL_H_

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "distributed/faults/roster.h"
#include "distributed/meeting/endpoint.h"
#include "distributed/meeting/shared_config.h"

namespace lockstep {

// The part of c10d::Store that a roll call needs. `get` returns "" for a missing key.
struct KeyValueStore {
  std::function<void(const std::string& key, const std::string& value)> set;
  std::function<std::string(const std::string& key)> get;
};

struct JoinRequest {
  Endpoint endpoint;
  int rank = 0;
  int world_size = 1;
  SharedConfig config;
  std::chrono::milliseconds timeout = std::chrono::minutes(30);
  bool logs_waiting = true;  // If set, this rank warns the user of a long wait.
};

// Warns at growing intervals of what a rank is waiting for, and throws once the timeout has passed.
class JoinDeadline {
 public:
  explicit JoinDeadline(const JoinRequest& request) : request_(request) {}
  // `awaited` is text such as "ranks 2, 3".
  void Check(const std::string& awaited);

 private:
  using Clock = std::chrono::steady_clock;

  const JoinRequest& request_;
  Clock::time_point start_ = Clock::now();
  Clock::duration reminder_ = std::chrono::seconds(5);
};

// Returns once all ranks have joined with the same config. Every rank that has joined throws if one
// joins twice, expects another world size, has another config, or leaves.
Roster RollCall(const JoinRequest& request, const KeyValueStore& store, JoinDeadline& deadline);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_MEETING_ROLL_CALL_H_
