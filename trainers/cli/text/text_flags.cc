#include "trainers/cli/text/text_flags.h"

#include "trainers/cli/label_flags.h"
#include "trainers/cli/output_flags.h"

lockstep::FlagGroup text_flags{
    .heading = "Texts",
    .traits = lockstep::kAnswers,
    .stated_defaults = {{"max_length", "the length in training, or else the model's limit"}},
    .included = {&table_flags, &target_flags, &output_flags}};
LOCKSTEP_FLAG(text_flags, std::string, model_labels, "",
              "The order of the model's classes, such as c,n,e, if its config does not name them.");
LOCKSTEP_FLAG(text_flags, int64_t, max_length, 160,
              "The most tokens in a row, special ones included.");
LOCKSTEP_FLAG(text_flags, std::string, premise_column, "",
              "The column that holds the premise, by its name or its number from 0. By default it "
              "is detected.");
LOCKSTEP_FLAG(text_flags, std::string, hypothesis_column, "",
              "The column that holds the hypothesis, by its name or its number from 0. By default "
              "it is detected.");
LOCKSTEP_FLAG(text_flags, std::string, text_column, "",
              "The column that holds each row's one text, in place of a pair, by its name or its "
              "number from 0.");
LOCKSTEP_FLAG(text_flags, std::string, label_map, "",
              "Your words for NLI's classes, in the data and the output, such as "
              "supported:e,refuted:c,unverifiable:n.",
              kNeedsData);

namespace lockstep {
namespace {

LabelScheme TextSchemeFromFlags(const CommandLine& command_line, bool zero_shot) {
  LabelScheme scheme = SchemeFromFlags(TargetKind::kNli);
  // In zero-shot scoring, --multi_label is about the candidates, and the model's own task is NLI.
  if (zero_shot && scheme.kind == TargetKind::kMultiLabel && !command_line.Given("labels"))
    scheme = {};
  const std::string words = absl::GetFlag(FLAGS_label_map);
  if (words.empty()) return scheme;
  if (scheme.kind == TargetKind::kNli) return {.words = ParseLabelMap(words)};
  throw InputError(
      "--label_map is for NLI, and --labels, --multi_label and --regression for other tasks; keep "
      "one");
}

ColumnNames ColumnsFromFlags() {
  ColumnNames columns{absl::GetFlag(FLAGS_premise_column), absl::GetFlag(FLAGS_hypothesis_column),
                      absl::GetFlag(FLAGS_label_column)};
  if (absl::GetFlag(FLAGS_text_column).empty()) return columns;
  if (!columns.premise.empty() || !columns.hypothesis.empty())
    throw InputError(
        "--text_column is for one text a row, and --premise_column and --hypothesis_column for a "
        "pair; keep one kind");
  columns.premise = absl::GetFlag(FLAGS_text_column);
  columns.single_text = true;
  return columns;
}

}  // namespace

NliOptions TextOptionsFromFlags(const CommandLine& command_line, bool zero_shot) {
  const LabelScheme scheme = TextSchemeFromFlags(command_line, zero_shot);
  return {.model_labels = LabelsFlag(FLAGS_model_labels),
          .max_length = absl::GetFlag(FLAGS_max_length),
          .max_length_was_given = command_line.Given("max_length"),
          .format = {ColumnsFromFlags(),
                     {},
                     absl::GetFlag(FLAGS_encoding),
                     scheme,
                     absl::GetFlag(FLAGS_header)},
          .task_was_given = scheme.kind != TargetKind::kNli || !scheme.words.empty() ||
                            command_line.Given("model_labels"),
          .named_columns = ColumnsFromFlags(),
          .overwrite = absl::GetFlag(FLAGS_overwrite)};
}

}  // namespace lockstep
