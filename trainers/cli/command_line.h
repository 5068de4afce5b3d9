// Parses a command line into Abseil flags, in Abseil's spelling and in that of Python's argparse:
// `--world_size=2`, `--world-size 2`, `-b 256`, `--schedule 120 160`, `--cos`, `--nocos`.

#ifndef LOCKSTEP_TRAINERS_CLI_COMMAND_LINE_H_
#define LOCKSTEP_TRAINERS_CLI_COMMAND_LINE_H_

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/settings.h"

namespace lockstep {

// The type of a flag that takes any count of numbers, apart or joined by commas.
struct NumberList {
  std::vector<double> numbers;
};
bool AbslParseFlag(std::string_view text, NumberList* list, std::string* error);
std::string AbslUnparseFlag(const NumberList& list);

struct CommandLineSpec {
  std::string usage;  // The top of --help, with an example.
  std::vector<const FlagGroup*> groups;
};

class CommandLine {
 public:
  // Sets the flags, and then those in --config. `arguments` is without the program's name. Throws
  // InputError.
  CommandLine(CommandLineSpec spec, const std::vector<std::string>& arguments);

  // The groups have those that they include after them.
  const CommandLineSpec& spec() const { return spec_; }
  const FlagTexts& aliases() const { return aliases_; }
  // Returns --help, --helpfull or --version, if the arguments have one. No flag is then set.
  const std::string& question() const { return question_; }

  // Sets those of the flags in `settings` that the user did not, and that have none of the traits
  // `without`. They count as given from then on. Throws InputError.
  void Adopt(const Settings& settings, int without = 0);
  // Sets a flag as the user would. Throws InputError.
  void Give(const std::string& name, std::string_view value) { Set(*flags_.at(name), value); }

  // Returns whether the user set the flag. Throws std::out_of_range if there is no such flag.
  bool Given(const std::string& name) const { return given_.contains(flags_.at(name)); }

  // Returns the flags that the user set, of those that Flags returns.
  std::vector<absl::CommandLineFlag*> GivenFlags(int with = 0, int without = 0) const;

  // Returns the groups' own flags that the user set.
  std::vector<absl::CommandLineFlag*> GivenOf(const std::vector<const FlagGroup*>& groups) const;

  // Sets those of the flags that the user did not.
  void SetDefaults(const FlagTexts& defaults);

  // Notes a warning, "--NAME has no effect `when`", that names those of the flags that the user
  // set. Names that the program lacks are passed over.
  void NoteNoEffect(const std::vector<std::string>& names, std::string_view when);
  void NoteIdle(const std::vector<absl::CommandLineFlag*>& flags, std::string_view when);
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Returns the flags that have all the traits `with` and none of `without`, in the groups' order.
  std::vector<absl::CommandLineFlag*> Flags(int with = 0, int without = 0) const;

 private:
  absl::CommandLineFlag* Find(std::string_view name) const;
  std::string NearestName(std::string_view name) const;
  void Set(absl::CommandLineFlag& flag, std::string_view value);
  // Consumes the flag at `next` and its values.
  void ParseFlag(const std::vector<std::string>& arguments, size_t& next);

  CommandLineSpec spec_;
  std::map<std::string, absl::CommandLineFlag*, std::less<>> flags_;
  FlagTexts aliases_;
  std::set<const absl::CommandLineFlag*> given_;
  std::vector<std::string> warnings_;
  std::string question_;
};

// Returns the flags' values in their own types, sorted by name.
Value::Dict ValuesOf(std::vector<absl::CommandLineFlag*> flags);

// `bazel run` starts a program in its runfiles. This returns to where the user typed the command.
void EnterUsersDirectory();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_COMMAND_LINE_H_
