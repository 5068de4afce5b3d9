// Short runs of the trainers, as programs of their own.

#ifndef LOCKSTEP_TOOLS_CHECKS_TRIAL_H_
#define LOCKSTEP_TOOLS_CHECKS_TRIAL_H_

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "models/weights/value.h"
namespace lockstep {

struct Trial {
  // One field of each `train` line.
  std::vector<double> Column(std::string_view field) const;

  std::vector<Value> train_lines;
  std::string output;
};

class Trials {
 public:
  // Their run folders go to a temporary one. None runs past `limit` from now.
  explicit Trials(std::chrono::seconds limit);
  ~Trials();

  bool out_of_time() const { return std::chrono::steady_clock::now() > deadline_; }

  // Runs a trainer's demo in the run folder `name`, continuing what is there. The trainer is looked
  // for beside this program. Throws a std::runtime_error with the end of its output if it fails.
  Trial Run(const std::string& trainer, const std::string& name,
            const std::vector<std::string>& flags) const;

 private:
  std::chrono::steady_clock::time_point deadline_;
  std::filesystem::path folder_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_CHECKS_TRIAL_H_
