#include "trainers/inference/answer_table.h"

#include <torch/types.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"
#include "trainers/data/tables/csv_writer.h"

namespace lockstep {
namespace {

constexpr size_t kMostColumns = 50;
constexpr size_t kBestOfMany = 5;

std::string Number(float probability) { return absl::StrFormat("%.6g", probability); }

}  // namespace

AnswerTable::AnswerTable(std::filesystem::path out, std::vector<std::string> classes)
    : out_(std::move(out)), classes_(std::move(classes)) {
  if (out_.extension() != ".csv" && out_.extension() != ".jsonl") {
    throw InputError("cannot tell the format of ", out_.string(),
                     "; end its name in .csv or .jsonl");
  }
  if (waiting_ == nullptr) FailToWrite("a temporary file");
}

bool AnswerTable::Wrote(const std::filesystem::path& file) {
  std::ifstream stream(file);
  std::string line;
  return !std::getline(stream, line) || line.starts_with("path,label,probability,") ||
         (line.starts_with("{\"path\":") && line.find("\"probability\":") != line.npos);
}

bool AnswerTable::gives_all() const { return classes_.size() <= kMostColumns; }

size_t AnswerTable::kept() const { return gives_all() ? classes_.size() : kBestOfMany; }

// The best entry comes first, and the lowest class among equals.
void AnswerTable::Set(int64_t row, const at::Tensor& probabilities) {
  const at::Tensor values = probabilities.to(at::kFloat).contiguous();
  Entries entries;
  for (int32_t label = 0; label < std::ssize(classes_); ++label)
    entries.push_back({label, values.const_data_ptr<float>()[label]});
  std::ranges::stable_sort(entries, std::greater(), &Entry::probability);
  if (std::fseek(waiting_.get(), row * kept() * sizeof(Entry), SEEK_SET) != 0 ||
      std::fwrite(entries.data(), sizeof(Entry), kept(), waiting_.get()) != kept()) {
    FailToWrite("a temporary file");
  }
}

std::string AnswerTable::CsvHeader() const {
  std::string header = "path,label,probability";
  for (size_t i = gives_all() ? 0 : 1; i < kept(); ++i) {
    header += "," + (gives_all() ? CsvCell("p_" + classes_[i])
                                 : absl::StrFormat("label_%d,probability_%d", i + 1, i + 1));
  }
  return header + ",error\n";
}

std::string AnswerTable::CsvRow(const std::string& path, const Entries& entries,
                                const std::string& error) const {
  std::string row = CsvCell(path);
  if (entries.empty()) row.append(gives_all() ? 2 + kept() : 2 * kept(), ',');
  for (size_t i = 0; i < entries.size() && (i == 0 || !gives_all()); ++i) {
    absl::StrAppend(&row, ",", CsvCell(classes_[entries[i].label]), ",",
                    Number(entries[i].probability));
  }
  if (gives_all()) {
    Entries by_class = entries;
    std::ranges::sort(by_class, {}, &Entry::label);
    for (const Entry& entry : by_class) absl::StrAppend(&row, ",", Number(entry.probability));
  }
  return absl::StrCat(row, ",", CsvCell(error), "\n");
}

std::string AnswerTable::JsonRow(const std::string& path, const Entries& entries,
                                 const std::string& error) const {
  if (entries.empty())
    return ToJson(
               Value::Dict{{"path", path}, {"label", {}}, {"probability", {}}, {"error", error}}) +
           "\n";
  const auto number = [](const Entry& entry) {
    return ParseJson(Number(entry.probability)).value_or(Value());
  };
  Value::Dict row = {
      {"path", path}, {"label", classes_[entries[0].label]}, {"probability", number(entries[0])}};
  Entries shown = entries;
  if (gives_all()) std::ranges::sort(shown, {}, &Entry::label);
  // Two classes of a hub model may share a name, and a key must not repeat.
  std::set<std::string> names;
  for (const Entry& entry : shown) {
    const std::string& name = classes_[entry.label];
    row.emplace_back(
        names.insert(name).second ? "p_" + name : absl::StrCat("p_", name, "_", entry.label),
        number(entry));
  }
  return ToJson(row) + "\n";
}

void AnswerTable::Write(const std::vector<std::string>& paths) const {
  const bool csv = out_.extension() == ".csv";
  AtomicFile file(out_);
  if (csv) file.Write(CsvHeader());
  for (int64_t row = 0; row < std::ssize(paths); ++row) {
    const auto error = errors_.find(row);
    Entries entries(error == errors_.end() ? kept() : 0);
    if (std::fseek(waiting_.get(), row * kept() * sizeof(Entry), SEEK_SET) != 0 ||
        std::fread(entries.data(), sizeof(Entry), entries.size(), waiting_.get()) !=
            entries.size()) {
      FailToWrite("a temporary file");
    }
    const std::string cause = error == errors_.end() ? "" : error->second;
    file.Write(csv ? CsvRow(paths[row], entries, cause) : JsonRow(paths[row], entries, cause));
  }
  file.Commit();
}

}  // namespace lockstep
