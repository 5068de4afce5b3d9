#include "trainers/run/report/measures.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>
#include <string>

#include "models/io/value.h"

namespace lockstep {
namespace {

constexpr Measure kOtherMeasures[] = {{"balanced_accuracy", "balanced accuracy"},
                                      {"macro_f1", "macro F1"},
                                      {"map", "mean average precision"},
                                      {"spearman", "Spearman correlation", false},
                                      {"ndcg", "nDCG@10"},
                                      {"mrr", "MRR@10"},
                                      {"recall", "recall@10"},
                                      {"loss", "loss", false, true},
                                      {"mse", "mean squared error", false, true},
                                      {"mae", "mean absolute error", false, true}};

const Measure* FindMeasure(std::string_view key) {
  for (const auto measures :
       {std::span<const Measure>(kMainMeasures), std::span<const Measure>(kOtherMeasures)}) {
    const auto found = std::ranges::find(measures, key, &Measure::key);
    if (found != measures.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

const Measure& MeasureNamed(std::string_view key) {
  if (const Measure* const measure = FindMeasure(key)) return *measure;
  throw std::out_of_range("there is no measure " + std::string(key));
}

const Measure* MeasureOf(const Value& line) {
  // The parts of a sweep, and further counts of neighbours, are beside "val", which counts.
  if (line.At("kind").AsString() != "eval" || line.Or("name", "").AsString().starts_with("val/"))
    return nullptr;
  const auto has_value = [&](const Measure& measure) {
    return std::isfinite(line.Or(measure.key, double{NAN}).AsNumber());
  };
  if (const Measure* const chosen = FindMeasure(line.Or("best_by", "").AsString()))
    return has_value(*chosen) ? chosen : nullptr;
  for (const Measure& measure : kMainMeasures) {
    if (has_value(measure)) return &measure;
  }
  return nullptr;
}

}  // namespace lockstep
