#ifndef LOCKSTEP_TRAINERS_INFERENCE_ANSWER_WRITER_H_
#define LOCKSTEP_TRAINERS_INFERENCE_ANSWER_WRITER_H_

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/io/output.h"
#include "models/io/value.h"

namespace lockstep {

// It stands for standard input or output in place of a path.
inline constexpr char kStandardStream[] = "-";

using Names = std::vector<std::string>;

// Writes the user's rows with their answers: as CSV or JSON lines to a file, which appears only
// once it is whole, or as JSON lines to standard output.
class AnswerWriter {
 public:
  // Throws InputError if `out` has another extension, or as Output does. If it is standard output,
  // all that the program prints there from now on goes to standard error.
  AnswerWriter(std::filesystem::path out, const std::filesystem::path& input,
               bool overwrite = false);

  bool is_csv() const { return is_csv_; }

  // Takes the unique names of all the user's columns and of the answers'. Returns those that the
  // answers' get, which differ where the user has a column of that name.
  const Names& Start(const Names& own, const Names& added);
  // `names` are unique. Throws BadRow if a CSV file has no column for one.
  std::string Line(const Names& names, const Value::List& cells, const Value::List& answer);
  // Returns the line of a row that gets `cause` as its answer: under "error", or in a CSV file's
  // last column.
  std::string ErrorLine(const Names& names, const Value::List& cells,
                        const std::string& cause) const;
  void Write(std::string_view line) { pending_ += line; }
  void Flush();
  void Finish();

 private:
  std::string CsvRow(const Names& names, const Value::List& cells, const Value::List& answer) const;

  std::filesystem::path out_;
  bool is_csv_;
  std::unique_ptr<FILE, int (*)(FILE*)> stream_{nullptr, std::fclose};
  std::optional<Output> output_;
  Names own_, added_;
  Names last_names_, keys_;  // The keys of a JSON row that has those names.
  std::string pending_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_ANSWER_WRITER_H_
