#include "trainers/inference/answer_columns.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace lockstep {
namespace {

constexpr size_t kMostWithOwnColumns = 50;
constexpr int64_t kBestOfMany = 5;

size_t Ranked(size_t classes, std::optional<int64_t> top_k) {
  return std::min<size_t>(classes, top_k.value_or(classes > kMostWithOwnColumns ? kBestOfMany : 0));
}

}  // namespace

AnswerColumns::AnswerColumns(const Target& target, std::optional<int64_t> top_k,
                             const std::string& class_column)
    : target_(target),
      ranked_(Ranked(target.AnswerClasses().size(), top_k)),
      names_(target.Columns()) {
  if (!target.AnswerClasses().empty()) names_[0] = class_column;
  if (ranked_ == 0) {
    for (const std::string& name : target.AnswerClasses()) names_.push_back("p_" + name);
  }
  for (size_t place = 2; place <= ranked_; ++place)
    names_.insert(names_.end(),
                  {absl::StrCat(class_column, "_", place), absl::StrCat("probability_", place)});
}

Value::List AnswerColumns::Cells(Answer answer) const {
  auto& [cells, probabilities, output] = answer;
  if (ranked_ == 0) {
    for (const double probability : probabilities) cells.emplace_back(Rounded(probability));
  }
  for (size_t place = 2; place <= ranked_; ++place) {
    probabilities[output] = -1;
    output = std::ranges::max_element(probabilities) - probabilities.begin();
    cells.insert(cells.end(), {target_.AnswerClasses()[output], Rounded(probabilities[output])});
  }
  return std::move(cells);
}

}  // namespace lockstep
