#ifndef LOCKSTEP_TRAINERS_ENGINE_EVALUATOR_H_
#define LOCKSTEP_TRAINERS_ENGINE_EVALUATOR_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/io/value.h"
#include "trainers/engine/objective.h"
#include "trainers/run/report/html.h"
#include "trainers/run/report/measures.h"
#include "trainers/run/run_folder.h"

// The role of a task that scores the model, and chooses the best.

namespace lockstep {

struct Evaluation {
  std::vector<Report> reports;
  // If this step's checkpoint is the best, it is also kept under these names.
  std::vector<std::string> checkpoint_copies;
  WriteFiles write_files;  // It is optional.
  Html examples;           // Rank 0's are shown in the report. Without any, the earlier ones stay.
  bool is_best = false;    // The task keeps this step's model as its best.
};

class Evaluator {
 public:
  virtual ~Evaluator() = default;

  const Selection& selection() const { return selection_; }
  bool IsOutOfPatience() const {
    return selection_.patience > 0 && patience_.without_gain >= selection_.patience;
  }

  virtual bool IsDue(int64_t step) const = 0;

  // All ranks call this, in evaluation mode and without gradients. Communicates.
  virtual Evaluation Evaluate(int64_t step) = 0;

  // A best score counts only while its model is in the run folder, so that every folder gets a best
  // model. Rank 0 calls this if there is none.
  void ForgetBest() { lacks_best_ = true; }

 protected:
  // Call it before the first evaluation.
  void Select(Selection selection) {
    selection_ = std::move(selection);
    if (!selection_.best_by.empty()) best_score_ = kLeastMerit;
  }

  // Returns whether `score` is the new best, and then keeps it.
  bool TakeIfBest(double score, int64_t step) {
    if (step > 0) patience_.Add(score);  // Training may take a while to regain its start's score.
    const bool is_best = std::exchange(lacks_best_, false) || score > best_score_ ||
                         (selection_.prefers_later && score == best_score_);
    if (is_best) best_score_ = score;
    return is_best;
  }

  // These two keep the count of evaluations with no gain in a checkpoint's task.
  void SavePatience(Value& task) const {
    if (selection_.patience == 0) return;
    task.Set("patience",
             Value::Dict{{"peak", patience_.peak}, {"without_gain", patience_.without_gain}});
  }
  void RestorePatience(const Value& task) {
    if (const Value* const saved = task.Find("patience"))
      patience_ = {saved->At("peak").AsNumber(), saved->At("without_gain").AsInt()};
  }

  // A classifier's report is of the model that will be used. This returns the examples of an
  // evaluation if they are to be shown, and otherwise none.
  Html OfBestModel(const Evaluation& evaluation, int64_t step) {
    if (std::exchange(has_shown_, true) && !evaluation.is_best) return {};
    return Html::Element("p", absl::StrCat("What follows is of the model at step ", step, ".")) +
           evaluation.examples;
  }

  double best_score_ = 0;

 private:
  struct Patience {
    void Add(double score) {
      without_gain = score > peak ? 0 : without_gain + 1;
      peak = std::max(peak, score);
    }

    double peak = std::numeric_limits<float>::lowest();
    int64_t without_gain = 0;
  };

  Selection selection_;
  bool lacks_best_ = false;
  Patience patience_;
  bool has_shown_ = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_EVALUATOR_H_
