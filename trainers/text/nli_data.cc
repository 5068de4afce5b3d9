#include "trainers/text/nli_data.h"

#include <ATen/Parallel.h>

#include <map>

#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

// Counts a set's labels and long rows, for the log.
class Summary {
 public:
  explicit Summary(const NliSetup& setup) : setup_(setup), scheme_(setup.head.scheme) {}

  void Add(double label, int64_t whole_length) {
    ++rows_;
    cut_ += whole_length > setup_.options.max_length ? 1 : 0;
    longest_ = std::max(longest_, whole_length);
    ++(std::isnan(label) ? unlabelled_ : counts_[label]);
    if (scheme_.kind == TargetKind::kRegression && counts_.size() > 2)
      counts_.erase(std::next(counts_.begin()));
  }

  void Log(std::string_view role, const PairSet& set, int64_t blank,
           const std::string& more = "") const {
    LogProgress(absl::StrCat(
        "=> ", role, " ", set.name, set.path.empty() ? "" : " (" + set.path + ")", ": ", rows_,
        " rows", Labels(), unlabelled_ == 0 ? "" : absl::StrCat(", ", unlabelled_, " no label"),
        blank == 0 ? "" : absl::StrCat(", ", blank, " with a blank text"), more));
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
  std::string Labels() const {
    constexpr size_t kMostListed = 12;
    if (scheme_.kind == TargetKind::kRegression && !counts_.empty())
      return absl::StrCat(", with labels from ", counts_.begin()->first, " to ",
                          counts_.rbegin()->first);
    if (counts_.size() > kMostListed) return absl::StrCat(" in ", counts_.size(), " classes");
    std::string text;
    for (const auto& [number, count] : counts_) {
      const auto index = static_cast<int>(number);
      absl::StrAppend(&text, ", ", count, " ",
                      scheme_.kind == TargetKind::kNli ? scheme_.NameOf(static_cast<Label>(index))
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
      const double label = LabelOf(row);
      if (!std::isnan(label)) weighted.rows.push_back(row);
      summary.Add(label, setup_.train.tokens().rows()[row].whole_length);
    }
    if (weighted.per_epoch() == 0) throw InputError("--train_weights leaves no row of ", set.name);
    summary.Log("train", set, blank,
                absl::StrCat("; weight ", weighted.weight,
                             weighted.weight < 1 ? " down-samples it to " : " gives ",
                             weighted.per_epoch(), " an epoch"));
    total += weighted.per_epoch();
    weighted_sources_.push_back(std::move(weighted));
  }
  for (const PairSet& set : setup_.eval) {
    eval_starts_.push_back(eval_tokens_.Add(set.rows, pool, group_));
    Summary summary(setup_);
    for (int64_t row = eval_starts_.back(); const Pair& pair : set.rows)
      summary.Add(pair.label_number(), eval_tokens_.WholeLength(row++));
    summary.Log("eval", set, std::ranges::count_if(set.rows, &Pair::has_blank_text));
  }
  return total;
}

double NliData::LabelOf(int64_t row) const {
  const double label = setup_.train.tokens().rows()[row].label;
  if (setup_.class_numbers.empty() || std::isnan(label)) return label;
  const auto& extents = setup_.train.extents;
  const auto set = std::ranges::upper_bound(extents, row, {}, &TrainingRows::Extent::first) -
                   extents.begin() - 1;
  return static_cast<double>(setup_.class_numbers[set][static_cast<size_t>(label)]);
}

std::vector<bool> NliData::Truncated(size_t eval_set) const {
  std::vector<bool> truncated(setup_.eval[eval_set].rows.size());
  for (int64_t row = 0; row < std::ssize(truncated); ++row) {
    truncated[row] =
        eval_tokens_.WholeLength(eval_starts_[eval_set] + row) > setup_.options.max_length;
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
  const auto label_type =
      setup_.head.scheme.kind == TargetKind::kRegression ? at::kDouble : at::kLong;

  std::vector<Inputs> micro_batches;
  for (size_t bin = group_.rank(); bin < bins.size(); bin += group_.size()) {
    PackedBatch batch = rounds_shapes_ || bins[bin].empty()
                            ? PackedBatch::Filled(sequences[bin], shape, setup_.config, device_)
                            : PackedBatch(sequences[bin], setup_.config, device_);
    std::vector<double> labels;
    for (const size_t item : bins[bin]) labels.push_back(LabelOf(rows[item]));
    labels.resize(batch.lengths.size());
    micro_batches.push_back({.global_size = std::ssize(rows),
                             .labels = Upload(at::tensor(labels).to(label_type), device_),
                             .indices = std::move(batch)});
  }
  return micro_batches;
}

Batch NliData::Next() {
  return {[this, rows = sampler_.At(step_++).samples] { return MicroBatches(rows); }};
}

Sequences NliData::Rows(size_t eval_set, Share rows) const {
  Sequences sequences;
  for (int64_t row = rows.begin; row < rows.end; ++row)
    sequences.push_back(eval_tokens_[eval_starts_[eval_set] + row]);
  return sequences;
}

}  // namespace lockstep
