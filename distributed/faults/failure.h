#ifndef LOCKSTEP_DISTRIBUTED_FAULTS_FAILURE_H_
#define LOCKSTEP_DISTRIBUTED_FAULTS_FAILURE_H_

#include <string>

namespace lockstep {

struct Failure {
  int exit_code = 1;  // It is 2 if the user's input is wrong.
  std::string message;
};

// Logs the message as an error. Under torchrun it also goes to the worker's error file, from which
// torchrun takes the root cause for its summary.
void LogFailure(const Failure& failure);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_FAULTS_FAILURE_H_
