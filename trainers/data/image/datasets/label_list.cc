#include "trainers/data/image/datasets/label_list.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/image/datasets/list_rows.h"
#include "trainers/targets/class_list.h"
#include "trainers/targets/class_names.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRowsToLocateBy = 20;

// Returns the folders that may hold a split's images, the likeliest first. Splits often reuse file
// names, so a split that has its own folder is never looked for in another's.
std::vector<fs::path> FoldersFor(Split split, const fs::path& root, const fs::path& beside,
                                 const std::string& list_name) {
  FileStamps unused;
  const std::vector<std::string> names = ReadFolder(root / beside, unused).folders;
  std::vector<fs::path> folders;
  const auto add = [&](const auto& fits) {
    for (const std::string& name : names) {
      if (fits(name))
        folders.insert(folders.end(),
                       {beside / name, beside / name / name, beside / name / "images"});
    }
  };
  add([&](const std::string& name) { return SplitIn(name) == split; });
  if (folders.empty()) add([](const std::string& name) { return SplitIn(name) == Split::kTrain; });
  add([&](const std::string& name) {
    return !SplitIn(name) && (name.starts_with(list_name) || name == "images");
  });
  folders.insert(folders.begin(), beside);
  return folders;
}

// A list's paths start from --image_root or its own folder, from one beside that, or from the like
// one level up. They may lack the extension. Completes the rows' paths, and returns that folder.
fs::path Locate(Split split, const fs::path& root, const fs::path& file, const ListOptions& options,
                std::vector<ListRow>& rows) {
  for (ListRow& row : rows) {
    if (row.path.find('/') == std::string::npos) std::ranges::replace(row.path, '\\', '/');
  }
  std::vector<fs::path> bases = {file.parent_path()};
  if (!options.image_root.empty()) {
    if (!fs::is_directory(options.image_root))
      throw InputError("--image_root=", options.image_root.string(), " is not a folder");
    bases = {fs::relative(options.image_root, root)};
  } else if (const fs::path above =
                 file.has_parent_path() ? file.parent_path().parent_path() : "..";
             access((root / above).c_str(), R_OK) == 0) {
    bases.push_back(above);
  }
  const auto some = std::span(rows).first(std::min(kRowsToLocateBy, rows.size()));
  for (const fs::path& base : bases) {
    for (const fs::path& folder : FoldersFor(split, root, base, file.stem())) {
      for (const std::string extension : {"", ".jpg", ".jpeg", ".JPEG", ".JPG", ".png", ".tif",
                                          ".tiff", ".bmp", ".webp", ".gif"}) {
        const auto exists = [&](const ListRow& row) {
          std::error_code error;
          return fs::is_regular_file(root / folder / (row.path + extension), error);
        };
        if (std::ranges::none_of(some, exists)) continue;
        for (ListRow& row : rows) {
          if (!LooksLikeImage(row.path + extension) && !exists(row))
            throw InputError("line ", row.line, " has ", Excerpt(row.path),
                             ", which is no image file");
          row.path += extension;
        }
        return folder;
      }
    }
  }
  if (EscapeInvalidUtf8(rows[0].path) != rows[0].path) {
    throw InputError("line ", rows[0].line,
                     " is not UTF-8, and names no file; name the list's encoding, as in "
                     "--encoding=windows-1252");
  }
  throw InputError("line ", rows[0].line, " names ", (root / bases[0] / rows[0].path).string(),
                   ", which does not exist; ",
                   options.image_root.empty()
                       ? "give the folder that the paths start from with --image_root"
                       : "check --image_root",
                   options.path_column.empty() ? ", or name their column with --path_column" : "");
}

// An image that is listed again gains that row's classes.
void MergeRepeatedRows(std::vector<ListRow>& rows) {
  std::vector<ListRow> merged;
  std::map<std::string, size_t> positions;
  for (ListRow& row : rows) {
    const auto [first, is_new] = positions.emplace(row.path, merged.size());
    if (is_new) {
      merged.push_back(std::move(row));
    } else if (!row.label.empty()) {
      merged[first->second].label = JoinClassLists(merged[first->second].label, row.label);
    }
  }
  rows = std::move(merged);
}

// Unlike a class's number, a value may be -1.
std::vector<size_t> MissingValues(const std::vector<ListRow>& rows) {
  std::vector<size_t> missing;
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::optional<double> value = ParseNumber(rows[i].label);
    if (!value) {
      throw InputError("line ", rows[i].line, " has the label ", Excerpt(rows[i].label), "; ",
                       kRegressionAdvice);
    }
    if (std::isnan(*value)) missing.push_back(i);
  }
  return missing;
}

void RefuseSeveralLabels(const std::vector<ListRow>& rows, const LabelScheme& scheme) {
  std::unordered_map<std::string_view, const ListRow*> first_rows;
  std::set<std::string> labels;
  for (const ListRow& row : rows) {
    if (row.label.empty()) continue;
    labels.insert(row.label);
    const ListRow& first = *first_rows.emplace(row.path, &row).first->second;
    if (first.label == row.label ||
        (IsNumber(row.label) && NumberIn(first.label) == NumberIn(row.label)))
      continue;
    throw InputError("lines ", first.line, " and ", row.line, " give ", Excerpt(row.path),
                     " different labels", kMultiLabelAdvice, kSingleLabelAdvice);
  }
  if (scheme.classes.empty()) RefuseJoinedLabels({labels.begin(), labels.end()});
}

// Beside only 0 and 1, or beside another negative number, -1 could well be a class.
bool MinusOneMayBeAClass(const std::vector<std::string>& labels) {
  std::set<double> numbers;
  for (const std::string& label : labels) {
    if (!label.empty()) numbers.insert(NumberIn(label).value_or(INFINITY));
  }
  if (numbers.erase(-1) == 0 || numbers.empty()) return false;
  return *numbers.begin() < 0 || *numbers.rbegin() <= 1;
}

void AddLabels(const std::vector<ListRow>& rows, const std::string& problem,
               const ListOptions& options, Split split, Catalog& catalog) {
  const LabelScheme& scheme = options.scheme;
  const bool partly = options.partly_labelled && split == Split::kTrain;
  if (!problem.empty()) throw InputError(problem);
  std::vector<std::string> labels;
  for (const ListRow& row : rows) labels.push_back(row.label);
  const std::vector<size_t> missing =
      scheme.kind == TargetKind::kRegression ? MissingValues(rows) : MissingLabels(labels);
  if (missing.size() == labels.size()) return;
  if (!missing.empty() && (!partly || (!options.labels_optional && MinusOneMayBeAClass(labels)))) {
    const ListRow& row = rows[missing[0]];
    throw InputError(
        "line ", row.line, " has no label; give it one, or remove it",
        row.label.starts_with("-1") ? ". Where -1 is a class, write 0 or a name for it" : "");
  }
  if (scheme.has_one_class_a_row() && !scheme.is_surely_single) RefuseSeveralLabels(rows, scheme);
  std::vector<bool> lacks(labels.size());
  for (const size_t row : missing) lacks[row] = true;
  std::vector<std::string> given;
  for (size_t row = 0; row < labels.size(); ++row) {
    if (!lacks[row]) given.push_back(std::move(labels[row]));
  }
  scheme.has_one_class_a_row() ? catalog.SetLabels(given) : catalog.SetLabelTexts(given);
  const std::vector<int32_t> numbers = std::exchange(catalog.labels, {});
  for (auto next = numbers.begin(); const bool lacking : lacks)
    catalog.labels.push_back(lacking ? -1 : *next++);
}

// A list such as val/metadata.csv is of the split whose folder it is in.
Split OwnSplit(const fs::path& root, const fs::path& file) {
  const bool in_split = file.has_parent_path() || file.stem() == "metadata";
  const auto folders =
      in_split ? SplitIn(fs::weakly_canonical(root / file).parent_path().filename().native())
               : std::nullopt;
  return SplitIn(file.stem().native()).value_or(folders.value_or(Split::kTrain));
}

// Returns a warning for each sign that the classes are not the intended ones.
std::vector<std::string> Warnings(const Catalog& catalog) {
  std::vector<std::string> warnings = ClassWarnings(catalog.classes);
  const auto is_number = [](const std::string& name) { return ClassNumber(name) >= 0; };
  if (const auto word = std::ranges::find_if_not(catalog.classes, is_number);
      word != catalog.classes.end() && *word != "-1" &&
      2 * std::ranges::count_if(catalog.classes, is_number) >= std::ssize(catalog.classes)) {
    warnings.push_back(
        absl::StrCat("has '", *word,
                     "' among its numbers, so all labels are taken as names and sorted as text"));
  }
  std::vector<int32_t> labels = catalog.labels;
  std::ranges::sort(labels);
  if (labels.size() > 2 && std::ranges::adjacent_find(labels) == labels.end())
    warnings.emplace_back(
        "gives each image a class of its own; is that column a row number or a caption?");
  return warnings;
}

}  // namespace

LabelList ReadLabelList(const fs::path& root, const std::string& file, const ListContext& context) {
  const std::string name = root / file;
  const auto warn = [&](const std::string& warning) {
    if (!warning.empty()) context.warnings.push_back(name + " " + warning);
  };
  context.stamps.Add(name);
  ListRows list = WhileUsing(name, [&] { return ReadListRows(name, context.options); });
  warn(list.skipped.Warning());

  const Split own = OwnSplit(root, file);
  std::map<Split, std::vector<ListRow>> splits;
  std::vector<ListRow> strays;
  bool warned_of_bytes = false;
  for (ListRow& row : list.rows) {
    if (!warned_of_bytes && EscapeInvalidUtf8(row.path + row.label) != row.path + row.label) {
      warn(absl::StrCat("is not UTF-8 at line ", row.line,
                        ", so its names are taken byte for byte; --encoding converts them"));
      warned_of_bytes = true;
    }
    const std::optional<Split> split = row.split.empty() ? own : SplitIn(row.split);
    (split ? splits[*split] : strays).push_back(std::move(row));
  }
  if (!strays.empty()) {
    const auto refuse = [&] {
      throw InputError("cannot use ", name, ": line ", strays[0].line, " has the split ",
                       Excerpt(strays[0].split), "; use train, val or test");
    };
    if (splits.empty()) refuse();
    context.Try(refuse, absl::StrCat("Such rows are left out, ", strays.size(), " in all"));
  }
  if (splits.size() > 1 && !splits.contains(Split::kTrain))
    throw InputError("cannot use ", name, ": none of its rows is in the split 'train'");

  const LabelScheme& scheme = context.options.scheme;
  std::vector<Catalog> catalogs;
  for (auto& [split, rows] : splits) {
    if (scheme.kind == TargetKind::kMultiLabel) MergeRepeatedRows(rows);
    Catalog catalog{.split = rows[0].split,
                    .reading = absl::StrCat(name, ", which gives ", list.reading)};
    const auto locate = [&] {
      catalog.folder =
          WhileUsing(name, [&] { return Locate(split, root, file, context.options, rows); });
      for (const ListRow& row : rows) {
        catalog.names.push_back(row.path);
        if (list.has_groups) catalog.groups.push_back(row.group);
      }
    };
    if (catalogs.empty()) {
      locate();
    } else if (!context.Try(locate,
                            absl::StrCat("That split's ", rows.size(), " rows are left out"))) {
      continue;
    }

    context.Try(
        [&] {
          WhileUsing(name,
                     [&] { AddLabels(rows, list.label_problem, context.options, split, catalog); });
        },
        "Its labels are left out");
    catalogs.push_back(std::move(catalog));
  }
  catalogs.resize(3);
  if (scheme.has_one_class_a_row()) std::ranges::for_each(Warnings(catalogs[0]), warn);
  if (scheme.has_one_class_a_row() && own == Split::kTrain) warn(catalogs[0].EmptyClassWarning());
  return {std::move(catalogs[0]), std::move(catalogs[1]), std::move(catalogs[2])};
}

}  // namespace lockstep
