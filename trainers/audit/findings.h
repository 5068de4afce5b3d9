#ifndef LOCKSTEP_TRAINERS_AUDIT_FINDINGS_H_
#define LOCKSTEP_TRAINERS_AUDIT_FINDINGS_H_

#include <ATen/ATen.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/io/value.h"
#include "trainers/targets/target.h"

// Finds copies and likely wrong labels from frozen features, of images or of texts.

namespace lockstep {

// Rows are near copies if their centred features have at least this cosine.
inline constexpr double kLeastSimilarity = 0.97;

struct Copy {
  bool is_exact() const { return similarity > 1 - 1e-5; }

  int64_t original = 0;  // It is the most similar of the earlier rows.
  double similarity = 0;
};

// Takes float32 [rows, feature_size], and returns what each row is a copy of, if of any.
std::vector<std::optional<Copy>> FindCopies(const at::Tensor& features);

// What a model that has not seen a row makes of its label.
struct Doubt {
  double loss = 0;
  Value::List answer;  // It has a cell for each of Target::Columns.
};

// Returns each row's doubt, from a linear model of the features of the other folds. Rows that have
// the same one of `groups` share a fold, as they would vouch for each other. It fits the target,
// and throws InputError if the rows are too few or the classes too many.
std::vector<Doubt> DoubtLabels(Target& target, const at::Tensor& features,
                               const std::vector<ParsedLabel>& labels,
                               const std::vector<uint64_t>& groups);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_AUDIT_FINDINGS_H_
