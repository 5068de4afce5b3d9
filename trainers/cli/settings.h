#ifndef LOCKSTEP_TRAINERS_CLI_SETTINGS_H_
#define LOCKSTEP_TRAINERS_CLI_SETTINGS_H_

#include <filesystem>
#include <string>

#include "trainers/cli/flag_group.h"

namespace lockstep {

// The flags in a JSON file: an object of the user's, or the config.json of a run.
struct Settings {
  bool is_of_a_run() const { return !trainer.empty(); }

  std::string path;
  FlagTexts flags;
  // Only a run's file has the rest.
  std::string trainer;
  std::filesystem::path directory;  // The run's relative paths start here.
};

// A run's flags are those that it was given and, `with_seed`, the seed that it drew. Throws
// InputError.
Settings ReadSettings(const std::filesystem::path& path, bool with_seed = true);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_SETTINGS_H_
