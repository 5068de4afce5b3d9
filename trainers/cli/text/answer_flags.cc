#include "trainers/cli/text/answer_flags.h"

#include <algorithm>

#include "trainers/cli/label_flags.h"

lockstep::FlagGroup answer_flags{.heading = "Many classes, zero-shot labels and long texts",
                                 .traits = lockstep::kFreeOnResume | lockstep::kAnswers};

LOCKSTEP_FLAG(answer_flags, std::optional<int64_t>, top_k, std::nullopt,
              "How many of the likeliest classes an answer lists. 0 gives each class a column, "
              "which is the default for up to 50 classes. With more, the default is 5.");
LOCKSTEP_FLAG(answer_flags, std::string, zero_shot, "",
              "Candidate labels, such as billing,bug,other, which an NLI model scores for each "
              "text by entailment.",
              kNeedsData);
LOCKSTEP_FLAG(answer_flags, std::string, template, "This example is {}.",
              "The hypothesis for each candidate of --zero_shot, which takes the place of {}.");
LOCKSTEP_FLAG(answer_flags, bool, windows, false,
              "Read a text that is too long in overlapping windows, and say which one decided.");
LOCKSTEP_FLAG(answer_flags, std::optional<int64_t>, window_overlap, std::nullopt,
              "The tokens that each of --windows shares with the next. By default a quarter.");

namespace lockstep {

std::optional<int64_t> TopKFromFlags() { return FlagInRange(FLAGS_top_k, 0); }

PredictOptions PredictOptionsFromFlags(CommandLine& command_line) {
  PredictOptions options{.hypothesis_template = absl::GetFlag(FLAGS_template),
                         .multi_label = absl::GetFlag(FLAGS_multi_label),
                         .windows = absl::GetFlag(FLAGS_windows),
                         .window_overlap = FlagInRange(FLAGS_window_overlap, 0),
                         .top_k = TopKFromFlags()};
  if (command_line.Given("zero_shot")) {
    options.zero_shot = ParseNames("--zero_shot", absl::GetFlag(FLAGS_zero_shot));
  } else {
    command_line.NoteNoEffect({"template"}, "without --zero_shot");
  }
  if (!options.windows) command_line.NoteNoEffect({"window_overlap"}, "without --windows");
  return options;
}

}  // namespace lockstep
