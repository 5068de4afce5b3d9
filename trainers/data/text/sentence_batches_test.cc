#include "trainers/data/text/sentence_batches.h"

#include <algorithm>
#include <set>
#include <string>

#include "gtest/gtest.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/targets/nli_labels.h"

namespace lockstep {
namespace {

std::vector<std::vector<int32_t>> RowsOf(const SentenceEpoch& epoch) {
  std::vector<std::vector<int32_t>> rows;
  for (const auto& batch : epoch.batches) {
    for (const SentenceRow& row : batch) rows.push_back(row.texts);
  }
  return rows;
}

TEST(SentenceBatchesTest, NoTextIsTwiceInABatchAndTheOrderFollowsTheSeedAndTheEpoch) {
  SentenceSet set;
  for (int32_t i = 0; i < 1000; ++i)
    set.examples.push_back({i, {1000 + i % 150}, {1000 + (i * 7 + 1) % 150}});
  const SentenceEpoch epoch = SentenceEpoch::Draw({set}, 16, /*seed=*/1, /*epoch=*/2);
  ASSERT_EQ(epoch.batches.size(), 63);
  for (const auto& batch : epoch.batches) {
    std::set<int32_t> texts;
    for (const SentenceRow& row : batch) texts.insert(row.texts.begin(), row.texts.end());
    EXPECT_EQ(texts.size(), 3 * batch.size());
    EXPECT_TRUE(!batch.empty() && batch.size() <= 16);
  }
  EXPECT_EQ(std::ssize(RowsOf(epoch)) + epoch.left_out, 1000);
  EXPECT_LT(epoch.left_out, 16);

  EXPECT_EQ(RowsOf(SentenceEpoch::Draw({set}, 16, 1, 2)), RowsOf(epoch));
  EXPECT_NE(RowsOf(SentenceEpoch::Draw({set}, 16, 1, 3)), RowsOf(epoch));
  EXPECT_NE(RowsOf(SentenceEpoch::Draw({set}, 16, 0, 2)), RowsOf(epoch));
}

TEST(SentenceBatchesTest, AnNliSentenceGivesATripleAndItsSwappedTwin) {
  PairSet rows;
  rows.rows = {{"0", "a", "b", Label::kEntailment},
               {"1", "c", "a", Label::kContradiction},
               {"2", "a", "d", Label::kNeutral},
               {"3", "e", "f", Label::kEntailment}};
  TextPool pool;
  const SentenceEpoch epoch = SentenceEpoch::Draw({SentenceSet::OfNli(rows, pool)}, 1, 0, 0);
  std::set<std::string> triples;
  for (const auto& texts : RowsOf(epoch))
    triples.insert(pool[texts[0]] + pool[texts[1]] + pool[texts[2]]);
  EXPECT_EQ(triples, (std::set<std::string>{"abc", "bac"}));
}

TEST(SentenceBatchesTest, ALabelledTextGetsAnotherOfItsClassAndASentenceItself) {
  const SentenceSet labelled{
      .kind = RowKind::kLabelled,
      .examples = {
          {.anchor = 0, .label = 5}, {.anchor = 1, .label = 6}, {.anchor = 2, .label = 5}}};
  const SentenceSet plain{.kind = RowKind::kSentences, .examples = {{.anchor = 3}}};
  auto rows = RowsOf(SentenceEpoch::Draw({labelled, plain}, 1, 0, 0));
  std::ranges::sort(rows);
  EXPECT_EQ(rows, (std::vector<std::vector<int32_t>>{{0, 2}, {2, 0}, {3, 3}}));
}

}  // namespace
}  // namespace lockstep
