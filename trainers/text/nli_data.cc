#include "trainers/text/nli_data.h"

#include <ATen/Parallel.h>

#include <map>
#include <unordered_map>
#include <utility>

#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

// Counts a set's labels and long rows, for the log.
class Summary {
 public:
  explicit Summary(const NliSetup& setup) : setup_(setup), scheme_(setup.target->scheme()) {}

  void Add(const std::optional<ParsedLabel>& label, int64_t whole_length) {
    ++rows_;
    cut_ += whole_length > setup_.options.max_length ? 1 : 0;
    longest_ = std::max(longest_, whole_length);
    unlabelled_ += label ? 0 : 1;
    for (const double number : label.value_or(ParsedLabel())) ++counts_[number];
    if (has_values() && counts_.size() > 2) counts_.erase(std::next(counts_.begin()));
  }

  void Log(std::string_view role, const PairSet& set, int64_t blank,
           const std::string& more = "") const {
    LogProgress(absl::StrCat(
        "=> ", role, " ", set.name, set.path.empty() ? "" : " (" + set.path + ")", ": ", rows_,
        " rows", Labels(), unlabelled_ == 0 ? "" : absl::StrCat(", ", unlabelled_, " no label"),
        blank == 0 ? "" : absl::StrCat(", ", blank, " with a blank text"), more));
    if (!set.reading.empty()) LogProgress(absl::StrCat("=> ", set.name, " gives ", set.reading));
    if (cut_ == 0) return;
    const int64_t limit = setup_.options.max_length, most = setup_.config.max_tokens();
    LogJobWarning(absl::StrCat(
        cut_, " of the ", rows_, " rows of ", set.name, cut_ == 1 ? " is" : " are",
        " truncated to --max_length=", limit, " tokens, and the longest has ", longest_, "; ",
        longest_ <= most ? absl::StrCat("--max_length=", longest_, " keeps all of them whole")
        : limit < most   ? absl::StrCat("this model takes up to --max_length=", most)
                         : "this model takes no more"));
  }

 private:
  bool has_values() const { return setup_.target->AnswerClasses().empty(); }

  std::string Labels() const {
    constexpr size_t kMostListed = 12;
    if (has_values() && !counts_.empty())
      return absl::StrCat(", with labels from ", counts_.begin()->first, " to ",
                          counts_.rbegin()->first);
    if (counts_.size() > kMostListed) return absl::StrCat(" in ", counts_.size(), " classes");
    std::string text;
    for (const auto& [number, count] : counts_) {
      const auto index = static_cast<int>(number);
      absl::StrAppend(&text, ", ", count, " ",
                      scheme_.classes.empty() ? scheme_.NameOf(static_cast<Label>(index))
                                              : scheme_.classes[index]);
    }
    return text;
  }

  const NliSetup& setup_;
  const LabelScheme& scheme_;
  std::map<double, int64_t> counts_;  // For a regression it has only the lowest and the highest.
  int64_t rows_ = 0, unlabelled_ = 0, cut_ = 0, longest_ = 0;
};

}  // namespace

NliData::NliData(const NliSetup& setup, int64_t seed, const Rank& rank)
    : setup_(setup),
      group_(rank.group),
      device_(rank.device),
      eval_tokens_(setup.tokenizer, setup.options.max_length, setup.config.vocab_size),
      epoch_size_(AddSets(rank)),
      sampler_(
          {.size = epoch_size_, .global_batch_size = setup.global_batch_size, .drop_last = false},
          [this, seed](int64_t epoch) {
            const int64_t offset = setup_.options.sampler_seed;
            return MixEpoch(weighted_sources_, seed, offset == -1 ? epoch : epoch + offset);
          }) {}

int64_t NliData::AddSets(const Rank& rank) {
  const Activity activity("tokenizing");
  WorkerPool pool(at::get_num_threads(), rank.on_thread_start);
  int64_t total = 0;
  for (const PairSet& set : setup_.train.sets) {
    const auto [first, count, blank] = setup_.train.extents[weighted_sources_.size()];
    WeightedSource weighted{.weight = setup_.options.train_weights[weighted_sources_.size()]};
    Summary summary(setup_);
    for (int64_t row = first; row < first + count; ++row) {
      const TokenFile::Row& stored = setup_.train.tokens().rows()[row];
      const bool has_label = !std::isnan(stored.label);
      if (has_label) weighted.rows.push_back(row);
      summary.Add(has_label ? std::optional(LabelOf(row)) : std::nullopt, stored.whole_length);
    }
    if (weighted.per_epoch() == 0) throw InputError("--train_weights leaves no row of ", set.name);
    summary.Log("train", set, blank,
                absl::StrCat("; weight ", weighted.weight,
                             weighted.weight < 1 ? " down-samples it to " : " gives ",
                             weighted.per_epoch(), " an epoch"));
    total += weighted.per_epoch();
    weighted_sources_.push_back(std::move(weighted));
  }
  for (const PairSet& set : setup_.eval) AddScoredSet("eval", set, pool);
  for (const PairSet& set : setup_.test) AddScoredSet("test", set, pool);
  return total;
}

void NliData::AddScoredSet(const char* role, const PairSet& set, WorkerPool& pool) {
  const int64_t first = eval_starts_[&set] = eval_tokens_.Add(set.rows, pool, group_);
  Summary summary(setup_);
  for (int64_t row = first; const Pair& pair : set.rows) {
    std::optional<ParsedLabel> label;
    if (pair.has_label()) label = setup_.target->Parse(pair.label_number(), set.classes);
    summary.Add(label, eval_tokens_.WholeLength(row++));
  }
  summary.Log(role, set, std::ranges::count_if(set.rows, &Pair::has_blank_text));
  if (!set.path.empty()) WarnOfOverlap(set, first);
}

void NliData::WarnOfOverlap(const PairSet& set, int64_t first) const {
  std::unordered_map<size_t, int64_t> counts;
  for (int64_t row = 0; row < std::ssize(set.rows); ++row)
    ++counts[HashOf(eval_tokens_[first + row])];
  int64_t shared = 0;
  for (const WeightedSource& source : weighted_sources_) {
    for (const int64_t row : source.rows) {
      if (const auto found = counts.find(HashOf(setup_.train.tokens()[row])); found != counts.end())
        shared += std::exchange(found->second, 0);
    }
  }
  if (shared == 0) return;
  LogJobWarning(absl::StrCat(shared, " of the ", set.rows.size(), " rows of ", set.name,
                             " also train, which flatters its score"));
}

ParsedLabel NliData::LabelOf(int64_t row) const {
  const auto& extents = setup_.train.extents;
  const auto set = std::ranges::upper_bound(extents, row, {}, &TrainingRows::Extent::first) -
                   extents.begin() - 1;
  double number = setup_.train.tokens().rows()[row].label;
  if (!setup_.class_numbers.empty())
    number = static_cast<double>(setup_.class_numbers[set][static_cast<size_t>(number)]);
  return setup_.target->Parse(number, setup_.train.sets[set].classes);
}

std::vector<int64_t> NliData::EpochRows() const {
  std::vector<int64_t> rows = MixEpoch(weighted_sources_, /*seed=*/0, /*epoch=*/0);
  std::ranges::sort(rows);
  return rows;
}

std::vector<bool> NliData::Truncated(const PairSet& set) const {
  std::vector<bool> truncated(set.rows.size());
  for (int64_t row = 0; row < std::ssize(truncated); ++row) {
    truncated[row] =
        eval_tokens_.WholeLength(eval_starts_.at(&set) + row) > setup_.options.max_length;
  }
  return truncated;
}

std::vector<Inputs> NliData::MicroBatches(const std::vector<int64_t>& rows) const {
  std::vector<int64_t> lengths;
  for (const int64_t row : rows) lengths.push_back(std::ssize(setup_.train.tokens()[row]));
  const auto bins =
      BalanceByLength(lengths, group_.size() * setup_.options.gradient_accumulation_steps);
  std::vector<Sequences> sequences(bins.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    for (const size_t item : bins[bin]) sequences[bin].push_back(setup_.train.tokens()[rows[item]]);
  }
  // Unrounded, only an empty micro-batch is filled: one token gives every parameter its gradient of
  // zero.
  const PackedShape shape = rounds_shapes_
                                ? PackedShape::RoundedFor(sequences, setup_.options.max_length)
                                : PackedShape();
  std::vector<Inputs> micro_batches;
  for (size_t bin = group_.rank(); bin < bins.size(); bin += group_.size()) {
    PackedBatch batch = rounds_shapes_ || bins[bin].empty()
                            ? PackedBatch::Filled(sequences[bin], shape, setup_.config, device_)
                            : PackedBatch(sequences[bin], setup_.config, device_);
    std::vector<ParsedLabel> labels;
    for (const size_t item : bins[bin]) labels.push_back(LabelOf(rows[item]));
    labels.resize(batch.lengths.size());
    micro_batches.push_back({.global_size = std::ssize(rows),
                             .labels = Upload(setup_.target->Stack(labels), device_),
                             .indices = std::move(batch)});
  }
  return micro_batches;
}

Batch NliData::Next() {
  return {[this, rows = sampler_.At(step_++).samples] { return MicroBatches(rows); }};
}

}  // namespace lockstep
