#include "trainers/heads/head_start.h"

#include <torch/utils.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/activity.h"
#include "distributed/base/log.h"
#include "distributed/base/share.h"
#include "distributed/collectives.h"
#include "trainers/heads/linear_fit.h"
#include "trainers/targets/target.h"

namespace lockstep {

void FitHead(const Target& target, const FrozenRows& rows, const LinearModel& head,
             Collectives& collectives) {
  constexpr int kFolds = 3;
  const Activity activity("fitting the head");
  const torch::NoGradGuard no_grad;
  const int64_t outputs = head.weight.size(0);
  const FitLimit limit(rows.count, head.weight.size(1), outputs);
  if (!limit.leaves_enough) {
    return LogProgress(absl::StrCat("=> the head starts at random, as ", outputs,
                                    " classes are too many to fit to frozen features"));
  }

  const std::vector<int64_t> some = SomeRows(rows.count, limit.most_rows);
  const Share mine = collectives.ShareOf(std::ssize(some));
  const at::Tensor own = rows.features_of({some.begin() + mine.begin, some.begin() + mine.end});
  const at::Tensor features = collectives.AllGather(own.cpu().to(at::kFloat), std::ssize(some));
  const at::Tensor is_read = features.isfinite().all(1);
  std::vector<ParsedLabel> labels;
  for (int64_t i = 0; i < std::ssize(some); ++i) {
    if (is_read.const_data_ptr<bool>()[i]) labels.push_back(rows.label_of(some[i]));
  }
  if (labels.empty()) return;

  LinearModel fitted{at::empty(head.weight.sizes()), at::empty(outputs)};
  if (collectives.rank() == 0) {
    const LinearFit fit(target, features.index({is_read}), labels);
    const double penalty = fit.ChoosePenalty(FoldsOf(labels, kFolds));
    fitted = fit.Fit(penalty);
    LogProgress(absl::StrCat("=> the head starts as a linear model of the frozen features of ",
                             labels.size(),
                             " rows, with the penalty that did best on held-out rows, ", penalty));
  }
  collectives.Broadcast({fitted.weight, fitted.bias});
  head.weight.copy_(fitted.weight);
  head.bias.copy_(fitted.bias);
}

}  // namespace lockstep
