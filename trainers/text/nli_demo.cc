#include "trainers/text/nli_demo.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "models/text/tokenizer/vocabulary_files.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

using Words = std::array<std::string_view, 6>;
constexpr Words kWho = {"dog", "child", "cook", "pilot", "horse", "singer"};
constexpr Words kDoing = {"running", "sleeping", "eating", "waiting", "playing", "hiding"};
constexpr Words kWhere = {"park", "kitchen", "garden", "street", "barn", "hall"};
constexpr Words kHow = {"happily", "again", "today", "alone", "quietly", "early"};

// These have a synonym for each word of kWho, kDoing, kWhere and kHow.
constexpr std::array kSynonyms = {
    Words{"hound", "kid", "chef", "aviator", "pony", "vocalist"},
    Words{"jogging", "napping", "dining", "lingering", "romping", "lurking"},
    Words{"green", "galley", "yard", "road", "stable", "lobby"},
    Words{"gladly", "anew", "now", "solo", "softly", "betimes"}};

}  // namespace

PairSet DemoPairs(std::string name, int64_t size) {
  PairSet set{std::move(name)};
  for (int64_t i = 0; i < size; ++i) {
    KeyedRandom random(RandomUse::kDemoData, {size, i});
    const auto any = [&](const Words& words) { return words[random.Below(words.size())]; };
    const auto label = static_cast<Label>(i % 3);
    const std::string who = absl::StrCat("A ", any(kWho), " is ");
    const std::string_view doing = any(kDoing);
    const std::string premise = absl::StrCat(who, doing, " in the ", any(kWhere), ".");
    const std::string hypothesis =
        absl::StrCat(who, label == Label::kContradiction ? "not " : "", doing,
                     label == Label::kNeutral ? absl::StrCat(" ", any(kHow)) : "", ".");
    set.rows.emplace_back(std::to_string(i), premise, hypothesis, label);
  }
  return set;
}

SentenceSet DemoParaphrases(TextPool& texts) {
  constexpr size_t kCombinations = size_t{6} * 6 * 6 * 6;
  SentenceSet set{.name = "demo"};
  for (size_t i = 0; i < kCombinations; ++i) {
    const auto sentence = [&](const std::array<Words, 4>& words) {
      return texts.Add(absl::StrCat("A ", words[0][i % 6], " is ", words[1][i / 6 % 6], " in the ",
                                    words[2][i / 36 % 6], " ", words[3][i / 216], "."));
    };
    set.examples.push_back({sentence({kWho, kDoing, kWhere, kHow}), {sentence(kSynonyms)}});
  }
  return set;
}

ModelFolder DemoModel(bool knows_synonyms) {
  std::string vocabulary = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nis\nin\nthe\nnot\n.\n";
  for (const Words& words : {kWho, kDoing, kWhere, kHow})
    absl::StrAppend(&vocabulary, absl::StrJoin(words, "\n"), "\n");
  for (const Words& words : kSynonyms) {
    if (knows_synonyms) absl::StrAppend(&vocabulary, absl::StrJoin(words, "\n"), "\n");
  }
  return {.name = "a small untrained BERT",
          .config = Value::Dict{{"model_type", "bert"},
                                {"vocab_size", std::ranges::count(vocabulary, '\n')},
                                {"hidden_size", 64},
                                {"intermediate_size", 128},
                                {"num_hidden_layers", 2},
                                {"num_attention_heads", 4}},
          .tokenizer = DescribeWordPiece(vocabulary)};
}

}  // namespace lockstep
