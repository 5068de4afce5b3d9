#ifndef LOCKSTEP_TRAINERS_INFERENCE_ANSWER_TABLE_H_
#define LOCKSTEP_TRAINERS_INFERENCE_ANSWER_TABLE_H_

#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trainers/inference/answer_columns.h"
#include "trainers/inference/answer_writer.h"
#include "trainers/targets/target.h"

namespace lockstep {

// The answers for images. They arrive in the order in which the images are stored, and wait in a
// temporary file, so that memory holds only where each one is.
class AnswerTable {
 public:
  // It has a row for each of the `paths`. All the arguments must outlive it.
  AnswerTable(AnswerWriter& writer, const Target& target, const std::vector<std::string>& paths,
              std::optional<int64_t> top_k = std::nullopt);

  void Set(int64_t row, std::span<const double> outputs);
  void SetError(int64_t row, const std::string& cause);

  // Writes the rows in order, once each has been set.
  void Finish();

 private:
  struct Extent {
    int64_t start = 0;
    size_t size = 0;
  };

  void Keep(int64_t row, const Names& names, const Value::List& cells);

  AnswerWriter& writer_;
  const Target& target_;
  const std::vector<std::string>& paths_;
  AnswerColumns answer_columns_;
  Names columns_;  // These are all but `error`.
  std::unique_ptr<FILE, int (*)(FILE*)> waiting_{std::tmpfile(), std::fclose};
  std::vector<Extent> lines_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_ANSWER_TABLE_H_
