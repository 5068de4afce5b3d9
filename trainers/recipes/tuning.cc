#include "trainers/recipes/tuning.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/value.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

// Classes are balanced if the commonest has so many times the rows of the rarest.
constexpr int64_t kRareRatio = 10;
// With none a small set gives a model that is too sure, and with the customary 0.1 one that is too
// unsure. That matters where no validation set can calibrate it.
constexpr double kUsualSmoothing = 0.01;

void RequireMeasure(const std::string& best_by, TargetKind kind) {
  std::vector<std::string> keys = {"top1", "balanced_accuracy", "macro_f1"};
  if (kind == TargetKind::kClasses) keys.emplace_back("loss");
  if (kind == TargetKind::kMultiLabel) keys = {"micro_f1", "macro_f1", "map"};
  if (kind == TargetKind::kRegression) keys = {"pearson", "spearman", "mse", "mae"};
  if (best_by.empty() || std::ranges::count(keys, best_by) > 0) return;
  throw InputError("--best_by=", best_by, " is no score of these labels; choose one of ",
                   absl::StrJoin(keys, ", "));
}

void RequireSuitable(const TuningChoices& given, const LabelScheme& scheme) {
  RequireMeasure(given.best_by.value_or(""), scheme.kind);
  const auto require = [&](const char* flag, bool is_on, bool suits, const char* need) {
    if (is_on && !suits)
      throw InputError("--", flag, " needs ", need, "; drop it to train ",
                       NamesOf(scheme.kind).flag);
  };
  require("balance_classes", given.balance_classes == true, scheme.kind == TargetKind::kClasses,
          "one of your own classes for each row");
  require("calibrate", given.calibrate == true, scheme.has_own_classes(), "your own classes");
}

// Returns a sentence that names a class that is rare, or "".
std::string RareClass(const TuningFacts& facts) {
  const std::vector<int64_t>& rows = facts.class_rows;
  if (rows.empty()) return "";
  const auto commonest = std::ranges::max_element(rows);
  const auto rarest = std::ranges::min_element(
      rows, {}, [](int64_t count) { return count > 0 ? count : INT64_MAX; });
  if (*commonest == 0 || *commonest < kRareRatio * *rarest) return "";
  const std::vector<std::string>& names = facts.scheme.classes;
  return absl::StrCat(Excerpt(names[rarest - rows.begin()]), " has ", *rarest,
                      " training rows and ", Excerpt(names[commonest - rows.begin()]), " ",
                      *commonest);
}

}  // namespace

void TuningChoices::TakeFrom(const Value& saved_flags) {
  // A run from before a flag existed went without what it does.
  Value flags = Tuning().Flags();
  for (const auto& [name, value] : saved_flags.AsDict()) flags.Set(name.AsString(), value);
  TakeSaved(flags, "fit_head", fit_head);
  TakeSaved(flags, "balance_classes", balance_classes);
  TakeSaved(flags, "calibrate", calibrate);
  TakeSaved(flags, "label_smoothing", label_smoothing);
  TakeSaved(flags, "best_by", best_by);
}

Value::Dict Tuning::Flags() const {
  return {{"fit_head", fits_head},
          {"balance_classes", balances_classes},
          {"calibrate", calibrates},
          {"label_smoothing", label_smoothing},
          {"best_by", selection.best_by}};
}

Tuning ChooseTuning(const TuningChoices& given, const TuningFacts& facts) {
  RequireSuitable(given, facts.scheme);
  const bool tunes = !facts.follows_script;
  const std::string rare_class = tunes ? RareClass(facts) : "";
  Tuning tuning{.follows_script = facts.follows_script,
                .fits_head = given.fit_head.value_or(tunes && facts.has_new_head),
                .balances_classes = given.balance_classes.value_or(
                    !rare_class.empty() && facts.scheme.has_one_class_a_row()),
                .calibrates = given.calibrate.value_or(tunes && facts.scheme.has_own_classes()),
                .label_smoothing = given.label_smoothing.value_or(
                    tunes && facts.scheme.kind == TargetKind::kClasses ? kUsualSmoothing : 0),
                .selection = {.best_by = given.best_by.value_or(""),
                              .prefers_later = tunes,
                              .patience = given.patience}};

  if (tuning.balances_classes && !given.balance_classes)
    tuning.reasons.push_back(
        rare_class + ", so the classes are balanced; --nobalance_classes favours the common ones");

  const bool has_rare_tag = !rare_class.empty() && !facts.scheme.has_one_class_a_row();
  if (!given.best_by && (tuning.balances_classes || has_rare_tag)) {
    tuning.selection.best_by = has_rare_tag ? "map" : "balanced_accuracy";
    tuning.reasons.push_back(absl::StrCat("the best model is chosen by ",
                                          MeasureNamed(tuning.selection.best_by).name,
                                          ", in which a rare class counts as much as any"));
  }
  return tuning;
}

TuningLength::TuningLength(std::optional<int64_t> given_epochs, int64_t usual_epochs,
                           double updates_per_epoch) {
  constexpr int64_t kLeastUpdates = 400, kFewestUpdatesApart = 30, kFewestEvaluations = 10;
  const auto epochs_for = [&](int64_t updates) {
    return static_cast<int64_t>(std::ceil(static_cast<double>(updates) / updates_per_epoch));
  };
  epochs = given_epochs.value_or(std::max(usual_epochs, epochs_for(kLeastUpdates)));
  epochs_per_evaluation =
      std::clamp<int64_t>(epochs / kFewestEvaluations, 1, epochs_for(kFewestUpdatesApart));
  if (given_epochs) return;
  reason = absl::StrCat("training for ", epochs, " epochs",
                        epochs > usual_epochs ? absl::StrCat(", as a small set needs about ",
                                                             kLeastUpdates, " updates")
                                              : "");
}

}  // namespace lockstep
