#include "trainers/audit/audit.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "trainers/audit/findings.h"
#include "trainers/data/hold_out.h"
#include "trainers/data/tables/csv_writer.h"
#include "trainers/run/report/html.h"
#include "trainers/run/report/page.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

constexpr size_t kMostShown = 60;  // The page shows so many of each kind of finding.

struct Finding {
  int64_t row = 0;
  std::optional<Copy> copy;
  std::optional<Doubt> doubt;
};

std::vector<Finding> FindingsOf(const AuditedRows& data) {
  std::vector<Finding> findings;
  std::vector<uint64_t> joined, groups;  // A copy starts in the group of its original.
  for (const std::optional<Copy>& copy : FindCopies(data.features)) {
    const int64_t row = std::ssize(findings);
    findings.push_back({row, copy});
    joined.push_back(copy ? joined[copy->original] : row);
    groups.push_back(data.rows[row].group);
  }
  if (!data.target) return findings;
  JoinGroups(groups, joined);

  std::vector<int64_t> labelled;
  std::vector<ParsedLabel> labels;
  groups.clear();
  for (int64_t row = 0; row < std::ssize(data.rows); ++row) {
    const std::optional<ParsedLabel>& label = data.rows[row].parsed;
    if (!label) continue;
    labelled.push_back(row);
    labels.push_back(*label);
    groups.push_back(joined[row]);
  }
  const at::Tensor features = data.features.index_select(0, at::tensor(labelled));
  try {
    for (size_t i = 0; Doubt& doubt : DoubtLabels(*data.target, features, labels, groups))
      findings[labelled[i++]].doubt = std::move(doubt);
  } catch (const InputError& error) {
    LogWarning(absl::StrCat("only copies are listed: ", error.what()));
  }
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return finding.doubt ? finding.doubt->loss : -1;
  });
  return findings;
}

std::string TableOf(const AuditedRows& data, const std::vector<Finding>& findings) {
  Value::List header(data.columns.begin(), data.columns.end());
  if (data.target) {
    header.insert(header.end(), {"label", "loss"});
    std::ranges::copy(data.target->Columns(), std::back_inserter(header));
  }
  const size_t before_copies = header.size();
  header.insert(header.end(), {"copy_of", "similarity"});

  std::string table = CsvLine(header);
  for (const auto& [row, copy, doubt] : findings) {
    Value::List cells = data.rows[row].cells;
    if (doubt) {
      cells.insert(cells.end(), {data.rows[row].label, Rounded(doubt->loss, /*digits=*/4)});
      cells.insert(cells.end(), doubt->answer.begin(), doubt->answer.end());
    }
    cells.resize(before_copies);
    if (copy)
      cells.insert(cells.end(),
                   {data.rows[copy->original].cells[0], Rounded(copy->similarity, /*digits=*/4)});
    cells.resize(header.size());
    table += CsvLine(cells);
  }
  return table;
}

std::vector<Html> Heading(const std::vector<std::string>& names) {
  std::vector<Html> cells;
  std::ranges::transform(names, std::back_inserter(cells), Html::Text);
  return cells;
}

std::vector<Html> ShowRow(const AuditedRows& data, int64_t row) {
  return {Html::Text(TextOf(data.rows[row].cells[0])), data.show(row),
          Html::Text(data.rows[row].label)};
}

Html ShowDoubts(const AuditedRows& data, const std::vector<Finding>& findings) {
  std::vector<std::string> names = {data.columns[0], "", "label"};
  std::ranges::copy(data.target->Columns(), std::back_inserter(names));
  std::vector<std::vector<Html>> table = {Heading(names)};
  for (const auto& [row, copy, doubt] : findings | std::views::take(kMostShown)) {
    if (!doubt) break;
    std::vector<Html>& cells = table.emplace_back(ShowRow(data, row));
    for (const Value& cell : doubt->answer) cells.push_back(Html::Text(TextOf(cell)));
  }
  return Html::Element("h2", "The likeliest wrong labels") +
         Html::Element("p",
                       "Each prediction is by a model that did not see that row. Check them from "
                       "the top, until most labels are right.") +
         Html::Table(table);
}

// Returns the sentence that counts them, and the part of the page. Those whose labels differ lead.
std::pair<std::string, Html> DescribeCopies(const AuditedRows& data,
                                            const std::vector<Finding>& findings) {
  std::vector<std::tuple<bool, double, int64_t, int64_t>> pairs;
  int64_t exact = 0, conflicts = 0;
  for (const auto& [row, copy, doubt] : findings) {
    if (!copy) continue;
    const AuditedRows::Row &own = data.rows[row], &original = data.rows[copy->original];
    const bool differ = own.parsed && original.parsed && own.parsed != original.parsed;
    pairs.emplace_back(differ, copy->similarity, copy->original, row);
    exact += copy->is_exact() ? 1 : 0;
    conflicts += differ ? 1 : 0;
  }
  std::ranges::sort(pairs, std::greater());
  const std::string sentence = absl::StrCat(
      "of the ", findings.size(), " rows, ", exact, " are copies of an earlier one and ",
      std::ssize(pairs) - exact, " are near copies; ", conflicts, " of those have another label");

  std::vector<std::vector<Html>> table = {
      Heading({data.columns[0], "", "label", "its copy", "", "label", "similarity"})};
  for (const auto& [differ, similarity, original, row] : pairs | std::views::take(kMostShown)) {
    std::vector<Html>& cells = table.emplace_back(ShowRow(data, original));
    std::ranges::move(ShowRow(data, row), std::back_inserter(cells));
    cells.push_back(Html::Text(absl::StrFormat("%.3f", similarity)));
  }
  return {sentence, pairs.empty() ? Html() : Html::Element("h2", "Copies") + Html::Table(table)};
}

}  // namespace

std::vector<std::filesystem::path> AuditFiles(std::filesystem::path out) {
  if (out.extension() == ".csv" || out.extension() == ".html") out.replace_extension();
  if (!out.has_filename())
    throw InputError(out.string(), " is a folder; name the table to write, such as audit.csv");
  return {out.string() + ".csv", out.string() + ".html"};
}

void Audit(const AuditedRows& data, const std::string& title,
           const std::vector<std::filesystem::path>& files, Output& output) {
  const std::vector<Finding> findings = FindingsOf(data);
  const auto [sentence, copies] = DescribeCopies(data, findings);
  const bool has_doubts = findings[0].doubt.has_value();
  const Html doubts = has_doubts ? ShowDoubts(data, findings) : Html();
  output.Write(files[0], TableOf(data, findings));
  output.Write(files[1],
               Page("audit: " + title,
                    Html::Element("p", sentence, {{"class", "answer"}}) + doubts + copies));
  output.Commit();

  LogProgress("=> " + sentence);
  LogProgress(absl::StrCat(
      "=> wrote ", files[0].string(), " and ", files[1].string(),
      has_doubts ? ", with the likeliest wrong labels first" : "; no label was checked"));
}

}  // namespace lockstep
