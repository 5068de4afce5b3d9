#include "trainers/cli/answer_flags.h"

#include <algorithm>

lockstep::FlagGroup answer_flags{.heading = "Answers", .traits = lockstep::kFreeOnResume};

LOCKSTEP_FLAG(answer_flags, std::string, predict, "",
              "Answer each row of this JSON, TSV, CSV or Parquet file. - reads JSON lines from "
              "standard input.",
              kNamesData);
LOCKSTEP_FLAG(answer_flags, std::string, out, "-",
              "The .csv or .jsonl file that gets the rows with their answers. - writes JSON lines "
              "to standard output.");
LOCKSTEP_FLAG(answer_flags, std::string, premise, "", "Answer this one premise, with --hypothesis.",
              kNamesData);
LOCKSTEP_FLAG(answer_flags, std::string, hypothesis, "", "The hypothesis that goes with --premise.",
              kNamesData);
LOCKSTEP_FLAG(answer_flags, std::string, text, "", "Answer this one text.", kNamesData);
LOCKSTEP_FLAG(answer_flags, std::string, zero_shot, "",
              "Candidate labels, such as billing,bug,other, which an NLI model scores for each "
              "text by entailment.",
              kNeedsData);
LOCKSTEP_FLAG(answer_flags, std::string, template, "This example is {}.",
              "The hypothesis for each candidate of --zero_shot, which takes the place of {}.");
LOCKSTEP_FLAG(answer_flags, bool, multi_label, false,
              "Score each candidate of --zero_shot by itself, so that any number may apply.");
LOCKSTEP_FLAG(
    answer_flags, bool, windows, false,
    "Read a premise or text that is too long in overlapping windows, and say which one decided.");
LOCKSTEP_FLAG(answer_flags, std::optional<int64_t>, window_overlap, std::nullopt,
              "The tokens that each of --windows shares with the next. By default a quarter.");

namespace lockstep {

std::optional<PredictOptions> PredictOptionsFromFlags(CommandLine& command_line,
                                                      const NliOptions& nli) {
  if (std::ranges::none_of(answer_flags.members, [&](const FlagGroup::Member& member) {
        return command_line.Given(std::string(member.flag->Name()));
      })) {
    return std::nullopt;
  }
  const auto if_given = [&](const char* flag, int64_t value) {
    return command_line.Given(flag) ? std::optional(value) : std::nullopt;
  };
  PredictOptions options{
      .predict = absl::GetFlag(FLAGS_predict),
      .out = absl::GetFlag(FLAGS_out),
      .premise = absl::GetFlag(FLAGS_premise),
      .hypothesis = absl::GetFlag(FLAGS_hypothesis),
      .text = absl::GetFlag(FLAGS_text),
      .hypothesis_template = absl::GetFlag(FLAGS_template),
      .multi_label = absl::GetFlag(FLAGS_multi_label),
      .windows = absl::GetFlag(FLAGS_windows),
      .window_overlap = FlagInRange(FLAGS_window_overlap, 0),
      .max_length = if_given("max_length", nli.max_length),
      .batch_size = if_given("per_gpu_eval_batch_size", nli.per_gpu_eval_batch_size)};
  if (command_line.Given("zero_shot")) {
    options.zero_shot = ParseNames("--zero_shot", absl::GetFlag(FLAGS_zero_shot));
  } else {
    command_line.NoteNoEffect({"template", "multi_label"}, "without --zero_shot");
  }
  if (!options.windows) command_line.NoteNoEffect({"window_overlap"}, "without --windows");
  if (options.predict.empty())
    command_line.NoteNoEffect({"text_column", "premise_column", "hypothesis_column", "encoding"},
                              "without --predict");
  return options;
}

}  // namespace lockstep
