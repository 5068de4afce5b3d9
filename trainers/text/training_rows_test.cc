#include "trainers/text/training_rows.h"

#include <gtest/gtest.h>

#include "testing/support/files.h"
#include "testing/support/ranks.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

TEST(TrainingRowsTest, RanksShareOneFileWhichServesAgainUntilAnythingChanges) {
  RunOnRanks(2, [](const Rank& rank) {
    const std::filesystem::path data = TestFolder() / "rows.csv", kept = TestFolder() / kTokensFile;
    const Tokenizer tokenizer(DemoModel().tokenizer);
    NliOptions options{.train_data = {{"a", data}}, .val_fraction = 0.5};
    const auto write = [&](const std::filesystem::path& path, std::string_view bytes) {
      rank.group.Barrier();
      if (rank.group.rank() == 0) WriteTestFile(path, std::string(bytes));
      rank.group.Barrier();
    };
    const auto open = [&](const char* description) {
      TrainingRows rows(options, /*demo=*/false, kept, rank);
      rows.Tokenize(tokenizer, description, 99);
      rank.group.Barrier();
      return rows;
    };
    write(data, "premise,hypothesis,label\na dog,a cook,e\na horse,a cook,e\nthe,,-\n");
    const TrainingRows first = open("bert");
    EXPECT_TRUE(std::filesystem::equivalent(
        first.tokens().SharedPath(), rank.group.BroadcastText(first.tokens().SharedPath(), 0)));
    EXPECT_EQ(first.held_out.at(0).rows.at(0).label, Label::kEntailment);
    EXPECT_EQ(first.extents.at(0).count, 2);
    EXPECT_EQ(first.extents.at(0).blank, 1);
    EXPECT_EQ(first.tokens()[0].size(), 7);

    write(kept, first.tokens().bytes());
    EXPECT_EQ(open("bert").is_reused(), rank.group.rank() == 0);
    EXPECT_FALSE(open("another").is_reused());
    options.split_seed = 1;
    EXPECT_FALSE(open("bert").is_reused());
    options.split_seed = 0;
    write(data, "premise,hypothesis,label\na dog,a cook,c\na horse,a cook,c\nthe,,-\n");
    EXPECT_NE(open("bert").fingerprint, first.fingerprint);
  });
}

}  // namespace
}  // namespace lockstep
