#include "trainers/data/text/sentence_set.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/hold_out.h"
#include "trainers/targets/nli_labels.h"

namespace lockstep {

SentenceSet SentenceSet::OfNli(const PairSet& rows, TextPool& pool) {
  std::map<int32_t, Example> by_anchor;
  for (const Pair& row : rows.rows) {
    const bool entails = row.label == Label::kEntailment;
    if ((!entails && row.label != Label::kContradiction) || row.has_blank_text() ||
        row.premise() == row.hypothesis())
      continue;
    const int32_t first = pool.Add(row.premise()), second = pool.Add(row.hypothesis());
    for (const auto& [anchor, other] : {std::pair(first, second), {second, first}}) {
      Example& example = by_anchor[anchor];
      example.anchor = anchor;
      (entails ? example.positives : example.negatives).push_back(other);
    }
  }

  SentenceSet set{.name = rows.name, .kind = RowKind::kNli};
  for (auto& [anchor, example] : by_anchor) {
    std::erase_if(example.negatives,
                  [&](int32_t text) { return std::ranges::count(example.positives, text) > 0; });
    if (!example.positives.empty() && !example.negatives.empty())
      set.examples.push_back(std::move(example));
  }
  if (set.examples.empty()) {
    throw InputError(
        "its NLI rows give no triple, as no sentence has both an entailment and a contradiction; "
        "to train on pairs, keep only the entailments, and drop the label's column");
  }
  return set;
}

SentenceSet SentenceSet::HoldOut(double fraction, int64_t seed, const TextPool& pool) {
  std::vector<uint64_t> hashes;
  std::vector<double> labels;
  for (const Example& example : examples) {
    hashes.push_back(SplitHash(pool[example.anchor], seed));
    labels.push_back(example.label);
  }
  const std::vector<bool> is_held =
      lockstep::HoldOut(hashes, labels, fraction, /*by_class=*/kind == RowKind::kLabelled);

  std::map<double, int64_t> kept;
  for (size_t i = 0; i < labels.size(); ++i) kept[labels[i]] += is_held[i] ? 0 : 1;
  SentenceSet held{.kind = kind};
  std::vector<Example> all = std::exchange(examples, {});
  for (size_t i = 0; i < all.size(); ++i) {
    const bool is_needed = kind == RowKind::kLabelled && kept[labels[i]] < 2;
    (is_held[i] && !is_needed ? held.examples : examples).push_back(std::move(all[i]));
  }
  return held;
}

std::string SentenceSet::Describe() const {
  size_t negatives = 0;
  std::set<double> labels;
  for (const Example& example : examples) {
    negatives += example.negatives.size();
    labels.insert(example.label);
  }
  const size_t count = examples.size();
  switch (kind) {
    case RowKind::kNli:
      return absl::StrCat(count, " sentences with an entailment and a contradiction");
    case RowKind::kPairs:
      return absl::StrCat(
          count, " pairs",
          negatives == 0 ? "" : absl::StrCat(" with ", negatives, " hard negatives"));
    case RowKind::kScored:
      return absl::StrCat(count, " pairs with scores from ", *labels.begin(), " to ",
                          *labels.rbegin());
    case RowKind::kLabelled:
      return absl::StrCat(count, " texts in ", labels.size(), " classes");
    case RowKind::kSentences:
      break;
  }
  return absl::StrCat(count, " sentences");
}

}  // namespace lockstep
