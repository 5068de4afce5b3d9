
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "testing/support/files.h"
#include "trainers/data/keyed_random.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/pairs.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

// A table of a text, a label and perhaps an id, in any order.
struct RandomTable {
  explicit RandomTable(int64_t seed) {
    KeyedRandom random(RandomUse::kDemoData, {seed});
    const auto pick = [&](const std::vector<std::string>& some) {
      return some[random.Below(std::ssize(some))];
    };
    const std::vector<int64_t> places = random.Permutation(2 + random.Below(2));
    text_column = places[0];
    label_column = places[1];
    has_header = random.Chance(0.5);
    const std::string delimiter = pick({",", "\t", ";"});
    const std::vector<std::string> classes = random.Chance(0.7)
                                                 ? std::vector<std::string>{"0", "1", "2"}
                                                 : std::vector<std::string>{"good", "bad"};
    const auto add_line = [&](const std::vector<std::string>& cells) {
      std::vector<std::string> line(places.size());
      for (size_t i = 0; i < places.size(); ++i)
        line[places[i]] =
            absl::StrContains(cells[i], delimiter) ? "\"" + cells[i] + "\"" : cells[i];
      content += absl::StrJoin(line, delimiter) + "\n";
    };

    names = {pick({"text", "body", "sentence"}), pick({"label", "stars"}), "id"};
    if (has_header) add_line(names);
    for (int64_t row = 0, rows = 3 + random.Below(6); row < rows; ++row) {
      const std::string text =
          pick({"text", "label", "id", "body", "0", "1", "fine", "a dull, long evening",
                "cold soup; no bread at all", "nobody answered the bell"});
      const std::string label = pick(classes);
      // A first row of 0 and 1, above texts that are no numbers, is how pandas writes a header.
      if (row == 0 && IsNumber(text) && IsNumber(label)) continue;
      add_line({text, label, absl::StrCat(100 + row)});
      absl::StrAppend(&expected, text, "=", label, " ");
    }
  }

  std::string Read(bool by_name, std::optional<bool> header) const {
    WriteTestFile(TestFolder() / "table", content);
    const PairSet set =
        ReadPairs(TestFolder() / "table",
                  {.columns = {.premise = by_name ? names[0] : absl::StrCat(text_column),
                               .label = by_name ? names[1] : absl::StrCat(label_column),
                               .single_text = true},
                   .scheme = {TargetKind::kClasses},
                   .header = header});
    std::string rows;
    for (const Pair& row : set.rows)
      absl::StrAppend(&rows, row.premise(), "=", set.classes[static_cast<size_t>(row.target)], " ");
    return rows;
  }

  int64_t text_column, label_column;
  bool has_header;
  std::vector<std::string> names;
  std::string content, expected;
};

TEST(TableLayoutTest, TheColumnAskedForIsTheColumnRead) {
  constexpr int kTables = 1000;
  int asked = 0;
  for (int seed = 0; seed < kTables; ++seed) {
    const RandomTable table(seed);
    SCOPED_TRACE(table.content);
    EXPECT_EQ(table.Read(/*by_name=*/false, table.has_header), table.expected);
    if (table.has_header) EXPECT_EQ(table.Read(/*by_name=*/true, std::nullopt), table.expected);
    try {
      EXPECT_EQ(table.Read(/*by_name=*/false, std::nullopt), table.expected);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("--header or --noheader"));
      ++asked;
    }
  }
  EXPECT_LT(asked, kTables / 10);
}

TEST(TableLayoutTest, AQueryComesFirstExceptInNliAndForAnEarlierModel) {
  const std::vector<std::string> names = {"context", "query"};
  EXPECT_EQ(FindColumns(names, {.scheme = {TargetKind::kRegression}}).value().premise, 1);
  EXPECT_EQ(FindColumns(names, {}).value().premise, 0);
  EXPECT_EQ(FindColumns(names, {.scheme = {TargetKind::kRegression}, .query_first = false})
                .value()
                .premise,
            0);
}

}  // namespace

}  // namespace lockstep
