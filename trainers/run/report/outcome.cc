#include "trainers/run/report/outcome.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace lockstep {
namespace {

std::string ForTheShell(const std::string& path) {
  const std::string word = path.starts_with('-') ? "./" + path : path;
  const bool plain = std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-./").find(c) != std::string_view::npos;
  });
  return plain ? word : "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

}  // namespace

const Measure* MeasureOf(const Value& line) {
  // The parts of a sweep, and further counts of neighbours, are beside "val", which counts.
  if (line.At("kind").AsString() != "eval" || line.Or("name", "").AsString().starts_with("val/"))
    return nullptr;
  for (const Measure& measure : kMeasures) {
    if (std::isfinite(line.Or(measure.key, double{NAN}).AsNumber())) return &measure;
  }
  return nullptr;
}

void Outcome::Add(const Value& line) {
  if (MeasureOf(line) == nullptr) return;
  measure_ = MeasureOf(line);
  const Value& value = line.At(measure_->key);
  Score& score = scores_[line.At("step").AsInt()];
  score = {score.total + value.AsNumber(), score.sets + 1};
  if (line.Or("best", false).AsBool()) kept_step_ = line.At("step").AsInt();
}

Outcome::Text Outcome::Describe(const std::filesystem::path& folder) const {
  Text text;
  const auto has = [&](const std::string& name) {
    std::error_code absent;
    return !name.empty() && std::filesystem::exists(folder / name, absent);
  };
  if (use_.compares_with_start && scores_.contains(0) && scores_.size() > 1 && kept_step_ >= 0 &&
      has(use_.best)) {
    const std::string model = folder / use_.best;
    text.sentences.push_back(
        absl::StrFormat("kNN top-1 %.2f%% before and %.2f%% after; ", scores_.at(0).mean(),
                        scores_.rbegin()->second.mean()) +
        (kept_step_ == 0 ? "nothing was gained, so " + model + " holds the starting weights"
                         : absl::StrFormat("the best model, with %.2f%% at step %d, is %s",
                                           scores_.at(kept_step_).mean(), kept_step_, model)));
    text.command = absl::StrCat(use_.before, " ", ForTheShell(model), " ", use_.after);
    return text;
  }
  if (!scores_.empty()) {
    const auto best = kept_step_ >= 0
                          ? scores_.find(kept_step_)
                          : std::ranges::max_element(
                                scores_, {}, [](const auto& entry) { return entry.second.mean(); });
    const auto& [step, last] = *scores_.rbegin();
    const std::string kind = absl::StrCat(last.sets > 1 ? "mean " : "", measure_->name);
    const auto at = [&](const Score& score, int64_t when) {
      return !measure_->is_percent ? absl::StrFormat("%.4f at step %d", score.mean(), when)
                                   : absl::StrFormat("%.2f%% at step %d", score.mean(), when);
    };
    text.sentences.push_back(scores_.size() == 1 ? absl::StrCat(kind, " ", at(last, step))
                             : use_.scores_test_split
                                 ? absl::StrCat("last ", kind, " ", at(last, step), "; the best, ",
                                                at(best->second, best->first),
                                                ", was chosen on the test split")

                                 : absl::StrCat("best ", kind, " ", at(best->second, best->first),
                                                "; last ", at(last, step)));
  }
  if (!has(use_.best) && !has(use_.last)) return text;
  const std::string model = folder / (has(use_.best) ? use_.best : use_.last);
  text.sentences.push_back(
      absl::StrCat("the ", has(use_.best) ? "best" : "last", " model is ", model));
  text.command = absl::StrCat(use_.before, " ", ForTheShell(model), " ", use_.after);
  return text;
}

}  // namespace lockstep
