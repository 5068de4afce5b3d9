#include "trainers/cli/about.h"

#include <torch/version.h>

#include <iostream>

#include "distributed/base/version.h"
#include "distributed/gpus/gpus.h"
#include "trainers/cli/help.h"

extern const char kLockstepCommit[];  // The build writes it.

namespace lockstep {

const char* BuildCommit() { return *kLockstepCommit == '\0' ? "unknown" : kLockstepCommit; }

bool PrintAbout(const CommandLine& command_line) {
  const std::string& question = command_line.question();
  if (question.starts_with("--help")) {
    std::cout << Help(command_line, question == "--helpfull");
  } else if (question == "--version") {
    const bool cuda = SystemGpus().built_in();
    std::cout << "Lockstep " << kVersion << ", commit " << BuildCommit() << "\nLibTorch "
              << TORCH_VERSION << (cuda ? ", with CUDA" : ", CPU only") << "\nBack ends: gloo"
              << (cuda ? ", nccl" : "") << "\n";
  }
  return !question.empty();
}

}  // namespace lockstep
