#include "trainers/inference/set_scorer.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"

namespace lockstep {

SetScorer::SetScorer(const Target& target, const Catalog& catalog)
    : target_(target), catalog_(catalog) {
  for (size_t i = 0; i < catalog.classes.size(); ++i) labels_.push_back(Parse(i));
}

void SetScorer::Add(const ImageSource& images, int64_t sample, const at::Tensor& outputs) {
  constexpr size_t kRecordsApart = 4096;  // A tensor of its own is larger than a record.
  if (labels_.empty()) return;
  const int64_t number = images.label(sample);
  if (const std::optional<ParsedLabel>& label = labels_[number]) {
    records_.push_back(target_.Records(outputs.unsqueeze(0), target_.Stack({*label})));
    if (records_.size() == kRecordsApart) records_ = {at::cat(records_)};
  } else if (unscored_++ == 0) {
    unknown_ = catalog_.classes[number];
  }
}

void SetScorer::Log(const std::string& precision) const {
  const std::string& name = catalog_.split.empty() ? catalog_.folder : catalog_.split;
  const std::string start = name.empty() ? "=> " : "=> " + name + ": ";
  if (unscored_ > 0)
    LogProgress(absl::StrCat(start, unscored_,
                             " images are not scored, as the model cannot give a label such as '",
                             unknown_, "'"));
  if (records_.empty()) return;
  const Scores scores = target_.Score(at::cat(records_));
  if (!precision.empty())
    return LogProgress(absl::StrCat(start, "in ", precision, ": ", scores.summary));
  LogProgressLines(start + scores.summary + scores.details);
  for (const std::string& sentence : scores.verdict) LogProgress(start + sentence);
}

std::optional<ParsedLabel> SetScorer::Parse(size_t number) const {
  if (target_.scheme().has_one_class_a_row()) {
    const auto found = FindClass(target_.scheme().classes, catalog_.classes[number]);
    return found ? std::optional(ParsedLabel{static_cast<double>(*found)}) : std::nullopt;
  }
  try {
    return target_.Parse(static_cast<double>(number), catalog_.classes);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace lockstep
