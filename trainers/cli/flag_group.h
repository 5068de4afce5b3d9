// Abseil flags, in groups that a program lists:
//
//   lockstep::FlagGroup moco_flags{.heading = "MoCo"};
//   LOCKSTEP_FLAG(moco_flags, double, moco_t, 0.07, "The softmax temperature.");

#ifndef LOCKSTEP_TRAINERS_CLI_FLAG_GROUP_H_
#define LOCKSTEP_TRAINERS_CLI_FLAG_GROUP_H_

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/flags/commandlineflag.h"
#include "absl/flags/flag.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"

namespace lockstep {

// What the programs' shared code must know of a flag. They are combined with `|`.
enum FlagTrait {
  kPositional = 1,    // An argument without a name goes to the first such flag that is not yet set.
  kPerNode = 2,       // It may differ between the nodes of a job, as a path may.
  kFreeOnResume = 4,  // A resumed run may change it with no warning.
  kNamesData = 8,     // Without any such flag, a trainer runs its demo.
  kNeedsData = 16,    // It is refused in a demo, so that an unset shell variable starts none.
  kTrains = 32,       // It has no effect with --evaluate.
  kAnswers = 64,      // It has an effect when nli only answers rows.
  kOneOff = 128,  // It holds for one start of a run, and is not taken from the run's config.json.
  kPlacesRanks = 256,   // A command line that has one such flag takes none from a settings file.
  kOptional = 512,      // A tool runs without this positional argument.
  kNumbersRank = 1024,  // It is taken from a settings file only with the flags that place ranks.
  kNoPath = 2048,       // It is a kPerNode text, but names no file.
  kOnce = 4096,  // It takes a list, so a second value is refused, and does not replace the first.
};

// Texts by flag name.
using FlagTexts = std::map<std::string, std::string, std::less<>>;

struct FlagGroup {
  struct Member {
    absl::CommandLineFlag* flag;
    int traits;
  };

  bool Add(const absl::CommandLineFlag& flag, int own_traits = 0) {
    // Abseil registers every flag as mutable, but its handle for a known flag is const.
    members.push_back({const_cast<absl::CommandLineFlag*>(&flag), traits | own_traits});
    return true;
  }

  std::string heading;  // It stands above the flags in --help.
  int traits = 0;       // All its flags have these.
  // The next six may also name the flags of a program's other groups. Later groups win.
  FlagTexts aliases;  // Other names, such as "b" for "batch_size".
  FlagTexts defaults;
  FlagTexts demo_defaults;
  // --help gives these in place of a value, where the default depends on other flags or on a file.
  FlagTexts stated_defaults;
  std::vector<std::string> common;  // --help lists these flags, and only --helpfull the others.
  FlagTexts
      bare_values;  // A flag that is listed here may be given with no value, and then has this one.
  // If no data is named and this holds for the value of such a flag, that value is the data.
  bool (*is_data)(const std::string& value) = nullptr;
  std::vector<const FlagGroup*> included;  // A program that lists this group also gets these.
  std::vector<Member> members;
};

// This is far above any sensible setting, and low enough that products of two do not overflow.
inline constexpr double kLargestFlagValue = 1e9;

// These three throw an InputError that names the flag and what is allowed. An unset flag passes.
template <typename T>
T FlagInRange(const absl::Flag<T>& flag, double least, double most = kLargestFlagValue) {
  const T value = absl::GetFlag(flag);
  if (const std::optional<double> number = value;
      number && !(least <= *number && *number <= most)) {
    throw InputError(
        "--", flag.Name(), "=", absl::UnparseFlag(value), " is out of range; it must be ",
        most >= kLargestFlagValue && *number < least ? absl::StrCat("at least ", least)
                                                     : absl::StrCat("from ", least, " to ", most));
  }
  return value;
}

inline double PositiveFlag(const absl::Flag<double>& flag, double most = kLargestFlagValue) {
  if (absl::GetFlag(flag) <= 0) {
    throw InputError("--", flag.Name(), "=", absl::GetFlag(flag),
                     " is out of range; it must be above 0");
  }
  return FlagInRange(flag, 0, most);
}

template <typename T>
T FlagChoice(const absl::Flag<std::string>& flag,
             const std::vector<std::pair<std::string, T>>& choices) {
  std::vector<std::string> names;
  for (const auto& [name, choice] : choices) {
    if (name == absl::GetFlag(flag)) return choice;
    names.push_back(name);
  }
  throw InputError("--", flag.Name(), "=", absl::GetFlag(flag), " is unknown; choose one of ",
                   absl::StrJoin(names, ", "));
}

}  // namespace lockstep

// ABSL_FLAG, for a group that is defined earlier in the same file. Traits may follow the help.
#define LOCKSTEP_FLAG(group, Type, name, default_value, help, ...)                              \
  ABSL_FLAG(Type, name, default_value, help);                                                   \
  [[maybe_unused]] static const bool added_##name = [] {                                        \
    using enum lockstep::FlagTrait;                                                             \
    return (group).Add(absl::GetFlagReflectionHandle(FLAGS_##name) __VA_OPT__(, ) __VA_ARGS__); \
  }()

#endif  // LOCKSTEP_TRAINERS_CLI_FLAG_GROUP_H_
