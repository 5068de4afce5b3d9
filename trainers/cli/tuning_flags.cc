#include "trainers/cli/tuning_flags.h"

#include <optional>
#include <string>

#include "trainers/recipes/tuning.h"

lockstep::FlagGroup tuning_flags{
    .heading = "Learning labels",
    .traits = lockstep::kTrains,
    .stated_defaults = {
        {"label_smoothing", "0.01 on pretrained weights, with one of your own classes a row"},
        {"best_by", "top1, micro_f1 or pearson; with a rare class, balanced_accuracy or map"}}};
LOCKSTEP_FLAG(tuning_flags, std::string, test_data, "",
              "Labelled data that is scored once, at the end, with the chosen model.",
              kNeedsData | kPerNode | kFreeOnResume);
LOCKSTEP_FLAG(
    tuning_flags, std::optional<bool>, fit_head, std::nullopt,
    "Fit a linear classifier to the frozen features, which competes for the best model. A text "
    "model also trains from it. It is on for a new head on pretrained weights, except in NLI.");
LOCKSTEP_FLAG(tuning_flags, std::optional<bool>, balance_classes, std::nullopt,
              "Train the model to take all classes as equally common. It is on for your own "
              "classes on pretrained weights, if one has ten times the rows of another.");
LOCKSTEP_FLAG(tuning_flags, std::optional<bool>, calibrate, std::nullopt,
              "Fit a temperature for the probabilities on the validation set. It is on for your "
              "own classes on pretrained weights.");
LOCKSTEP_FLAG(tuning_flags, std::optional<double>, label_smoothing, std::nullopt,
              "The share of each target that is spread over all of your own classes.");
LOCKSTEP_FLAG(
    tuning_flags, std::string, best_by, "",
    "The score that chooses the best model: top1, balanced_accuracy, macro_f1 or loss; micro_f1, "
    "macro_f1 or map with --multi_label; pearson, spearman, mse or mae with --regression.");
LOCKSTEP_FLAG(tuning_flags, int64_t, patience, 0,
              "If it is positive, the run ends after so many evaluations in a row with no gain.",
              kFreeOnResume);

namespace lockstep {

TuningChoices TuningChoicesFromFlags() {
  const std::string best_by = absl::GetFlag(FLAGS_best_by);
  return {.fit_head = absl::GetFlag(FLAGS_fit_head),
          .balance_classes = absl::GetFlag(FLAGS_balance_classes),
          .calibrate = absl::GetFlag(FLAGS_calibrate),
          .label_smoothing = FlagInRange(FLAGS_label_smoothing, 0, 1),
          .best_by = best_by.empty() ? std::nullopt : std::optional(best_by),
          .patience = FlagInRange(FLAGS_patience, 0)};
}

}  // namespace lockstep
