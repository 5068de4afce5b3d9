#include "trainers/data/image/datasets/published_sets.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "trainers/data/tables/line_reader.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Fields = std::vector<std::string>;

// Returns each line's fields, or nothing if there is no such file.
std::vector<Fields> LinesOf(const fs::path& file, const ListContext& context,
                            size_t most = SIZE_MAX) {
  std::vector<Fields> lines;
  if (std::error_code absent; !fs::is_regular_file(file, absent)) return lines;
  context.stamps.Add(file);
  WhileUsing(file.string(), [&] {
    LineReader reader(file);
    for (std::string line; lines.size() < most && reader.Next(line);) {
      Fields fields = absl::StrSplit(line, ' ', absl::SkipWhitespace());
      if (!fields.empty() && !line.starts_with('#')) lines.push_back(std::move(fields));
    }
  });
  return lines;
}

// Takes paths within images/. An image's class is its folder, or else its name without the number.
Catalog CatalogOf(Fields names, const fs::path& list, const char* split) {
  Fields labels;
  for (const std::string& name : names)
    labels.push_back(
        name.substr(0, absl::StrContains(name, '/') ? name.find('/') : name.rfind('_')));
  Catalog catalog{
      .folder = "images",
      .names = std::move(names),
      .split = split,
      .reading = absl::StrCat(list.string(), ", with the classes in the images' paths")};
  catalog.SetLabelTexts(labels);
  return catalog;
}

std::optional<LabelList> ReadStems(const fs::path& root, const fs::path& train, size_t width,
                                   const ListContext& context) {
  const std::vector<Fields> first = LinesOf(root / train, context, 1);
  std::error_code absent;
  if (first.empty() || first[0].size() != width ||
      first[0][0].find(width == 1 ? '/' : '_') == std::string::npos ||
      !fs::exists(root / "images" / (first[0][0] + ".jpg"), absent))
    return std::nullopt;
  const auto read = [&](const fs::path& list, const char* split) {
    Fields names;
    for (const Fields& line : LinesOf(root / list, context)) names.push_back(line[0] + ".jpg");
    return CatalogOf(std::move(names), root / list, split);
  };
  return LabelList{read(train, "train"), read(train.parent_path() / "test.txt", "test")};
}

std::optional<LabelList> ReadBirds(const fs::path& root, const ListContext& context) {
  const fs::path list = root / "train_test_split.txt";
  const std::vector<Fields> splits = LinesOf(list, context);
  const std::vector<Fields> images =
      splits.empty() ? splits : LinesOf(root / "images.txt", context);
  if (images.empty()) return std::nullopt;
  Fields train, test;
  for (size_t i = 0; i < images.size(); ++i) {
    if (splits.size() != images.size() || images[i].size() != 2 || splits[i].size() != 2 ||
        splits[i][0] != images[i][0])
      throw InputError(list.string(),
                       " does not follow images.txt line by line; download both again");
    (splits[i][1] == "1" ? train : test).push_back(images[i][1]);
  }
  return LabelList{CatalogOf(train, list, "train"), CatalogOf(test, list, "test")};
}

}  // namespace

std::optional<LabelList> ReadPublishedSet(const fs::path& root, const ListContext& context) {
  if (std::error_code absent; !fs::is_directory(root / "images", absent)) return std::nullopt;
  if (auto pets = ReadStems(root, "annotations/trainval.txt", 4, context)) return pets;
  if (auto food = ReadStems(root, "meta/train.txt", 1, context)) return food;
  return ReadBirds(root, context);
}

}  // namespace lockstep
