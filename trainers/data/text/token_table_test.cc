#include "trainers/data/text/token_table.h"

#include <gtest/gtest.h>

#include "models/text/tokenizer/vocabulary_files.h"
#include "testing/support/errors.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

TEST(TokenTableTest, EveryRankGetsEveryRowInOrder) {
  RunOnRanks(3, [](ProcessGroup& group) {
    const Tokenizer tokenizer(DescribeWordPiece("[UNK]\n[CLS]\n[SEP]\n!\n"));
    std::vector<Pair> pairs;
    for (int i = 0; i < 50000; ++i)
      pairs.emplace_back("", std::string(i % 7, '!'), i % 2 == 0 ? "" : " ", Label::kNone);
    WorkerPool pool(2);
    TokenTable table(tokenizer, 99, 4);
    EXPECT_EQ(table.Add({pairs[1]}, pool, group), 0);
    EXPECT_EQ(table.Add(pairs, pool, group), 1);
    for (int i = 0; i < 50000; ++i) ASSERT_EQ(table[1 + i].size(), 2 + i % 2 + i % 7);
    EXPECT_INPUT_ERROR(
        TokenTable(tokenizer, 99, 3).Add({pairs[0], pairs[0], pairs[1]}, pool, group), "only 3");
  });
}

}  // namespace
}  // namespace lockstep
