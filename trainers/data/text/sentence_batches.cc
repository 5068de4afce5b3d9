#include "trainers/data/text/sentence_batches.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

void AddLabelled(const SentenceSet& set, KeyedRandom& random, int64_t& classes,
                 std::vector<SentenceRow>& rows) {
  std::map<double, std::vector<int32_t>> by_class;
  for (const Example& example : set.examples) by_class[example.label].push_back(example.anchor);
  for (const auto& [label, texts] : by_class) {
    const int64_t count = std::ssize(texts);
    for (int64_t i = 0; count > 1 && i < count; ++i)
      rows.push_back({.texts = {texts[i], texts[(i + 1 + random.Below(count - 1)) % count]},
                      .class_number = classes});
    ++classes;
  }
}

void AddExample(RowKind kind, const Example& example, KeyedRandom& random,
                std::vector<SentenceRow>& rows) {
  const auto any = [&](const std::vector<int32_t>& texts) {
    return texts[random.Below(std::ssize(texts))];
  };
  if (kind == RowKind::kNli) {
    rows.push_back({{example.anchor, any(example.positives), any(example.negatives)}});
    rows.push_back({{any(example.positives), example.anchor, any(example.negatives)}});
    return;
  }
  // Dropout makes a sentence's two views differ.
  SentenceRow row{
      {example.anchor, kind == RowKind::kSentences ? example.anchor : example.positives[0]},
      kind == RowKind::kPairs,
      example.label};
  row.texts.insert(row.texts.end(), example.negatives.begin(), example.negatives.end());
  rows.push_back(std::move(row));
}

// Finds each row's batch in about constant time, also where one text is in many rows.
class Dealer {
 public:
  Dealer(int64_t batches, int64_t batch_size) : room_(batches, batch_size), texts_(batches) {}

  std::optional<size_t> Deal(const std::vector<int32_t>& texts) {
    while (first_open_ < room_.size() && room_[first_open_] == 0) ++first_open_;
    size_t batch = first_open_;
    for (const int32_t text : texts) {
      size_t& first = first_lacking_[text];
      for (first = std::max(first, first_open_); first < room_.size() && !Takes(first, text);)
        ++first;
      batch = std::max(batch, first);
    }
    const auto fits = [&](int32_t text) { return Takes(batch, text); };
    while (batch < room_.size() && !(room_[batch] > 0 && std::ranges::all_of(texts, fits))) ++batch;
    if (batch == room_.size()) return std::nullopt;

    texts_[batch].insert(texts.begin(), texts.end());
    if (--room_[batch] == 0) std::unordered_set<int32_t>().swap(texts_[batch]);
    return batch;
  }

 private:
  bool Takes(size_t batch, int32_t text) const {
    return room_[batch] > 0 && !texts_[batch].contains(text);
  }

  std::vector<int64_t> room_;
  std::vector<std::unordered_set<int32_t>> texts_;  // A full batch's are dropped.
  size_t first_open_ = 0;
  std::unordered_map<int32_t, size_t> first_lacking_;  // No earlier batch takes the text.
};

}  // namespace

SentenceEpoch SentenceEpoch::Draw(const std::vector<SentenceSet>& sets, int64_t batch_size,
                                  int64_t seed, int64_t epoch) {
  KeyedRandom random(RandomUse::kOrder, {seed, epoch});
  std::vector<SentenceRow> rows;
  int64_t classes = 0;
  for (const SentenceSet& set : sets) {
    if (set.kind == RowKind::kLabelled) {
      AddLabelled(set, random, classes, rows);
    } else {
      for (const Example& example : set.examples) AddExample(set.kind, example, random, rows);
    }
  }
  random.Shuffle(rows);

  SentenceEpoch result{.rows = std::ssize(rows)};
  result.batches.resize((result.rows + batch_size - 1) / batch_size);
  Dealer dealer(std::ssize(result.batches), batch_size);
  const bool may_repeat = sets.at(0).kind == RowKind::kScored;
  for (SentenceRow& row : rows) {
    if (const std::optional<size_t> batch = may_repeat ? dealer.Deal({}) : dealer.Deal(row.texts)) {
      result.batches[*batch].push_back(std::move(row));
    } else {
      ++result.left_out;
    }
  }
  return result;
}

}  // namespace lockstep
