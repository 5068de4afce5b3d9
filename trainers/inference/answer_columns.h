#ifndef LOCKSTEP_TRAINERS_INFERENCE_ANSWER_COLUMNS_H_
#define LOCKSTEP_TRAINERS_INFERENCE_ANSWER_COLUMNS_H_
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/targets/target.h"

namespace lockstep {

// The columns of an answer: the target's own, and then each class's probability or the next
// likeliest classes.
class AnswerColumns {
 public:
  // `top_k` is how many classes an answer lists, or 0 for all. By default that is all of up to
  // fifty, and five of more. `class_column` is the name for a class. `target` must outlive it.
  AnswerColumns(const Target& target, std::optional<int64_t> top_k,
                const std::string& class_column);

  const std::vector<std::string>& names() const { return names_; }

  // Returns one cell for each of the names.
  Value::List Cells(Answer answer) const;

 private:
  const Target& target_;
  size_t ranked_;  // It is 0 if each class has a column.
  std::vector<std::string> names_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_ANSWER_COLUMNS_H_
