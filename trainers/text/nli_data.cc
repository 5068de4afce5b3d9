#include "trainers/text/nli_data.h"

#include <ATen/Parallel.h>

#include <map>

#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

std::string LabelSummary(const PairSet& set, const LabelScheme& scheme) {
  constexpr size_t kMostListed = 12;
  std::map<double, int64_t> counts;
  for (const Pair& row : set.rows) {
    if (row.has_label()) ++counts[row.label_number()];
  }
  std::string text;
  if (scheme.kind == TaskKind::kRegression && !counts.empty()) {
    text =
        absl::StrCat(", with labels from ", counts.begin()->first, " to ", counts.rbegin()->first);
  } else if (counts.size() > kMostListed) {
    text = absl::StrCat(" in ", counts.size(), " classes");
  } else {
    for (const auto& [number, count] : counts) {
      const auto index = static_cast<int>(number);
      absl::StrAppend(&text, ", ", count, " ",
                      scheme.kind == TaskKind::kNli ? scheme.NameOf(static_cast<Label>(index))
                                                    : scheme.classes[index]);
    }
  }
  const auto unlabelled = std::ssize(set.rows) - std::ranges::count_if(set.rows, &Pair::has_label);
  return unlabelled == 0 ? text : absl::StrCat(text, ", ", unlabelled, " no label");
}

std::string Summary(std::string_view role, const PairSet& set, const LabelScheme& scheme) {
  std::string text =
      absl::StrCat("=> ", role, " ", set.name, set.path.empty() ? "" : " (" + set.path + ")", ": ",
                   set.rows.size(), " rows", LabelSummary(set, scheme));
  const auto blank = std::ranges::count_if(set.rows, [](const Pair& row) {
    return row.premise() == kBlankText || row.hypothesis() == kBlankText;
  });
  return blank == 0 ? text : absl::StrCat(text, ", ", blank, " with a blank text");
}

}  // namespace

NliData::NliData(const NliSetup& setup, int64_t seed, const Rank& rank)
    : setup_(setup),
      group_(rank.group),
      device_(rank.device),
      tokens_(setup.tokenizer, setup.options.max_length, setup.config.vocab_size),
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
  for (const PairSet& set : setup_.train) {
    const int64_t first_row = tokens_.Add(set.rows, pool, group_);
    WeightedSource weighted{.weight = setup_.options.train_weights[weighted_sources_.size()]};
    for (const Pair& row : set.rows) {
      if (row.has_label()) weighted.rows.push_back(std::ssize(train_labels_));
      train_labels_.push_back(row.label_number());
    }
    if (weighted.per_epoch() == 0) throw InputError("--train_weights leaves no row of ", set.name);
    LogProgress(absl::StrCat(Summary("train", set, setup_.head.scheme), "; weight ",
                             weighted.weight,
                             weighted.weight < 1 ? " down-samples it to " : " gives ",
                             weighted.per_epoch(), " an epoch"));
    WarnOfTruncation(set, first_row);
    total += weighted.per_epoch();
    weighted_sources_.push_back(std::move(weighted));
  }
  for (const PairSet& set : setup_.eval) {
    eval_starts_.push_back(tokens_.Add(set.rows, pool, group_));
    LogProgress(Summary("eval", set, setup_.head.scheme));
    WarnOfTruncation(set, eval_starts_.back());
  }
  return total;
}

void NliData::WarnOfTruncation(const PairSet& set, int64_t first_row) const {
  const int64_t limit = setup_.options.max_length;
  int64_t cut = 0;
  int64_t longest = 0;
  for (int64_t row = first_row; row < first_row + std::ssize(set.rows); ++row) {
    cut += tokens_.WholeLength(row) > limit ? 1 : 0;
    longest = std::max(longest, tokens_.WholeLength(row));
  }
  if (cut == 0) return;
  const int64_t most = setup_.config.max_tokens();
  LogJobWarning(absl::StrCat(
      cut, " of the ", set.rows.size(), " rows of ", set.name, cut == 1 ? " is" : " are",
      " truncated to --max_length=", limit, " tokens, and the longest has ", longest, "; ",
      longest <= most ? absl::StrCat("--max_length=", longest, " keeps all of them whole")
      : limit < most  ? absl::StrCat("this model takes up to --max_length=", most)
                      : "this model takes no more"));
}

std::vector<bool> NliData::Truncated(size_t eval_set) const {
  std::vector<bool> truncated(setup_.eval[eval_set].rows.size());
  for (int64_t row = 0; row < std::ssize(truncated); ++row) {
    truncated[row] = tokens_.WholeLength(eval_starts_[eval_set] + row) > setup_.options.max_length;
  }
  return truncated;
}

Inputs NliData::MicroBatch(const std::vector<int64_t>& rows,
                           const std::vector<size_t>& items) const {
  Sequences sequences;
  std::vector<double> labels;
  for (const size_t item : items) {
    sequences.push_back(tokens_[rows[item]]);
    labels.push_back(train_labels_[rows[item]]);
  }
  // With no examples, a stand-in without a label gives every parameter its gradient of zero.
  static constexpr Token kStandIn[] = {{0, 0}};
  if (items.empty()) sequences.emplace_back(kStandIn);
  return {.global_size = std::ssize(rows),
          .labels = Upload(
              at::tensor(labels).to(setup_.head.scheme.kind == TaskKind::kRegression ? at::kDouble
                                                                                     : at::kLong),
              device_),
          .indices = PackedBatch(sequences, setup_.config, device_)};
}

Batch NliData::Next() {
  return {[this, rows = sampler_.At(step_++).samples] {
    std::vector<int64_t> lengths;
    for (const int64_t row : rows) lengths.push_back(std::ssize(tokens_[row]));
    const auto bins =
        BalanceByLength(lengths, group_.size() * setup_.options.gradient_accumulation_steps);
    std::vector<Inputs> micro_batches;
    for (size_t bin = group_.rank(); bin < bins.size(); bin += group_.size())
      micro_batches.push_back(MicroBatch(rows, bins[bin]));
    return micro_batches;
  }};
}

Sequences NliData::Rows(size_t eval_set, Share rows) const {
  Sequences sequences;
  for (int64_t row = rows.begin; row < rows.end; ++row)
    sequences.push_back(tokens_[eval_starts_[eval_set] + row]);
  return sequences;
}

}  // namespace lockstep
