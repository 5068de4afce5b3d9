#include "trainers/cli/label_flags.h"

#include <algorithm>

#include "absl/strings/str_split.h"

lockstep::FlagGroup table_flags{.heading = "Reading tables"};
LOCKSTEP_FLAG(table_flags, std::string, label_column, "",
              "The column that holds the labels, by its name or its number from 0. By default it "
              "is detected. With --multi_label, A,B,C names a column of 0 and 1 for each class.",
              kOnce);
LOCKSTEP_FLAG(table_flags, std::optional<bool>, header, std::nullopt,
              "The first row of a table names its columns. With --noheader it is a row like the "
              "others. By default it is detected.",
              kAnswers);
LOCKSTEP_FLAG(table_flags, bool, single_label, false,
              "Each row has one class, even where labels look joined or repeated rows disagree.",
              kFreeOnResume);
LOCKSTEP_FLAG(table_flags, std::string, encoding, "",
              "The encoding of the tables that have no byte order mark, such as windows-1252. By "
              "default UTF-8.",
              kAnswers);

lockstep::FlagGroup group_flags{.heading = "Related rows", .traits = lockstep::kNeedsData};
LOCKSTEP_FLAG(group_flags, std::string, group_column, "",
              "A column, by its name or its number from 0, such as a person's. Rows that share its "
              "value stay on one side of a split.");

lockstep::FlagGroup target_flags{.heading = "What a label is", .traits = lockstep::kNeedsData};
LOCKSTEP_FLAG(target_flags, std::string, labels, "",
              "Your own classes, in their order: a list such as billing,bug,other, or auto to take "
              "them from the data.",
              kAnswers);
LOCKSTEP_FLAG(target_flags, bool, multi_label, false,
              "A row has any number of classes: as a list, in one cell, in repeated rows, or in a "
              "column for each. With --zero_shot, any number of the candidates may apply.",
              kAnswers);
LOCKSTEP_FLAG(target_flags, std::string, label_separator, "",
              "What stands between the classes in a cell under --multi_label. By default a comma.");
LOCKSTEP_FLAG(target_flags, bool, regression, false,
              "The label is a number. Answers are in the labels' own units.", kAnswers);

namespace lockstep {

std::vector<Label> LabelsFlag(const absl::Flag<std::string>& flag) {
  const std::string text = absl::GetFlag(flag);
  if (text.empty()) return {};
  if (const auto labels = LabelSet(absl::StrSplit(text, ','))) return *labels;
  throw InputError("--", flag.Name(), "=", text,
                   " must list e, n and c, or entailment and not_entailment, in any order");
}

LabelScheme SchemeFromFlags(TargetKind otherwise) {
  const std::string labels = absl::GetFlag(FLAGS_labels);
  const bool multi_label = absl::GetFlag(FLAGS_multi_label);
  if (absl::GetFlag(FLAGS_regression)) {
    if (labels.empty() && !multi_label) return {TargetKind::kRegression};
    throw InputError("--regression and ", multi_label ? "--multi_label" : "--labels",
                     " each say what the labels are; keep one");
  }
  LabelScheme scheme{.kind = multi_label      ? TargetKind::kMultiLabel
                             : labels.empty() ? otherwise
                                              : TargetKind::kClasses,
                     .separator = absl::GetFlag(FLAGS_label_separator),
                     .is_surely_single = absl::GetFlag(FLAGS_single_label)};
  if (multi_label && scheme.is_surely_single)
    throw InputError("--multi_label and --single_label are both given; keep one");
  if (!labels.empty() && labels != "auto") {
    scheme.classes = ParseNames("--labels", labels);
  } else if (const auto columns = scheme.ClassColumns(absl::GetFlag(FLAGS_label_column));
             std::ranges::none_of(columns, IsNumber)) {
    scheme.classes = columns;
  }
  if (scheme.classes.size() == 1 && !multi_label) {
    throw InputError("--labels=", labels,
                     " is one class; list at least two, with commas between, or give auto");
  }
  return scheme;
}

}  // namespace lockstep
