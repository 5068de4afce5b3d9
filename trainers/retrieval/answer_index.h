#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_ANSWER_INDEX_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_ANSWER_INDEX_H_

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>

#include "models/io/value.h"

namespace lockstep {

// Finds the documents that the queries' right answers name, by one kind of name, such as their ids.
// It keeps nothing of the other documents.
class AnswerIndex {
 public:
  // Takes each query's cell, which has a name or lists several.
  explicit AnswerIndex(Value::List answers);

  bool IsWanted(const std::string& name) const { return documents_.contains(name); }
  void Add(const std::string& name, int64_t document);

  // A cell is read as a list only if no document has the whole of it as its name.
  std::set<int64_t> DocumentsOf(size_t query) const;
  int64_t CountAnswered() const;

 private:
  Value::List answers_;
  std::unordered_map<std::string, std::set<int64_t>> documents_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_ANSWER_INDEX_H_
