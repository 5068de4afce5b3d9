#ifndef LOCKSTEP_TRAINERS_INFERENCE_ANSWER_TABLE_H_
#define LOCKSTEP_TRAINERS_INFERENCE_ANSWER_TABLE_H_

#include <ATen/core/Tensor.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace lockstep {

// The answers of `predict`. They arrive in the order in which the images are stored, and wait in a
// temporary file, so that memory does not grow with their number.
class AnswerTable {
 public:
  // Throws InputError unless `out` ends in .csv or .jsonl.
  AnswerTable(std::filesystem::path out, std::vector<std::string> classes);

  // Returns true if the file is empty, or starts as one of these tables does.
  static bool Wrote(const std::filesystem::path& file);

  // Takes the probabilities of one image, on the CPU.
  void Set(int64_t row, const at::Tensor& probabilities);
  void SetError(int64_t row, std::string cause) { errors_[row] = std::move(cause); }

  // Writes a row for each path. With over fifty classes it gives the best five.
  void Write(const std::vector<std::string>& paths) const;

 private:
  struct Entry {
    int32_t label;
    float probability;
  };
  using Entries = std::vector<Entry>;

  bool gives_all() const;
  size_t kept() const;
  std::string CsvHeader() const;
  std::string CsvRow(const std::string& path, const Entries& entries,
                     const std::string& error) const;
  std::string JsonRow(const std::string& path, const Entries& entries,
                      const std::string& error) const;

  std::filesystem::path out_;
  std::vector<std::string> classes_;
  std::unique_ptr<FILE, int (*)(FILE*)> waiting_{std::tmpfile(), std::fclose};
  std::map<int64_t, std::string> errors_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_ANSWER_TABLE_H_
