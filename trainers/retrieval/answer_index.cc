#include "trainers/retrieval/answer_index.h"

#include <utility>

#include "absl/strings/strip.h"
#include "models/io/json.h"
#include "trainers/data/tables/list_cell.h"

namespace lockstep {
namespace {

// pandas writes the id 7 as 7.0 in a column that has blanks.
std::string AsWholeNumber(const Value& item) {
  return std::string(absl::StripSuffix(TextOf(item), ".0"));
}

}  // namespace

AnswerIndex::AnswerIndex(Value::List answers) : answers_(std::move(answers)) {
  for (const Value& cell : answers_) {
    documents_.try_emplace(TextOf(cell));
    for (const Value& item : ItemsIn(cell)) {
      documents_.try_emplace(TextOf(item));
      documents_.try_emplace(AsWholeNumber(item));
    }
  }
}

void AnswerIndex::Add(const std::string& name, int64_t document) {
  if (!name.empty() && IsWanted(name)) documents_[name].insert(document);
}

std::set<int64_t> AnswerIndex::DocumentsOf(size_t query) const {
  std::set<int64_t> all = documents_.at(TextOf(answers_[query]));
  if (!all.empty()) return all;
  for (const Value& item : ItemsIn(answers_[query])) {
    const std::set<int64_t>& exact = documents_.at(TextOf(item));
    const std::set<int64_t>& found = exact.empty() ? documents_.at(AsWholeNumber(item)) : exact;
    all.insert(found.begin(), found.end());
  }
  return all;
}

int64_t AnswerIndex::CountAnswered() const {
  int64_t count = 0;
  for (size_t query = 0; query < answers_.size(); ++query)
    count += DocumentsOf(query).empty() ? 0 : 1;
  return count;
}

}  // namespace lockstep
