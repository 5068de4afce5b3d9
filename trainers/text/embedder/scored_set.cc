#include "trainers/text/embedder/scored_set.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "distributed/base/input_error.h"
#include "trainers/data/keyed_random.h"
#include "trainers/data/text/sentence_set.h"

namespace lockstep {

ScoredSet::ScoredSet(const SentenceSet& set, const SentenceSet* rest)
    : name(set.name), has_documents(set.kind == RowKind::kPairs) {
  constexpr int64_t kMostFromRest = 2000;
  if (set.kind == RowKind::kSentences)
    throw InputError("the set ", name,
                     " has plain sentences, which give no score; name a set of pairs, NLI rows or "
                     "labelled texts");

  std::unordered_map<int32_t, int64_t> places;
  const auto place_of = [&](int32_t text) {
    const auto [found, is_new] = places.emplace(text, std::ssize(documents));
    if (is_new) documents.push_back(text);
    return found->second;
  };
  // The documents go by a class, or else by their anchor.
  const bool is_labelled = set.kind == RowKind::kLabelled;
  const auto key_of = [&](const Example& example) {
    return is_labelled ? example.label : example.anchor;
  };
  std::map<double, std::set<int64_t>> right;
  const auto add_documents = [&](const Example& example) {
    for (const int32_t text : is_labelled ? std::vector{example.anchor} : example.positives)
      right[key_of(example)].insert(place_of(text));
    for (const int32_t text : example.negatives) place_of(text);
  };
  for (const Example& example : set.examples) add_documents(example);
  if (rest != nullptr && set.kind != RowKind::kScored) {
    const int64_t most = std::ssize(documents) + kMostFromRest;
    for (const int64_t i :
         KeyedRandom(RandomUse::kSplit, {}).Permutation(std::ssize(rest->examples))) {
      if (std::ssize(documents) < most) add_documents(rest->examples[i]);
    }
  }

  std::set<int32_t> asked;
  for (const Example& example : set.examples) {
    if (set.kind == RowKind::kScored) {
      scores.push_back(example.label);
      relevant.push_back({place_of(example.positives[0])});
    } else {
      if (!asked.insert(example.anchor).second) continue;
      const std::set<int64_t>& own = right[key_of(example)];
      relevant.emplace_back(own.begin(), own.end());
      if (is_labelled) std::erase(relevant.back(), place_of(example.anchor));
    }
    queries.push_back(example.anchor);
  }
}

bool ScoredSet::can_be_scored() const {
  if (is_similarity()) return std::ranges::count(scores, scores[0]) < std::ssize(scores);
  return std::ranges::any_of(relevant, [&](const std::vector<int64_t>& right) {
    return !right.empty() && right.size() < documents.size();
  });
}

}  // namespace lockstep
