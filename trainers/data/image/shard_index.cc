#include "trainers/data/image/shard_index.h"

#include <algorithm>
#include <numeric>
#include <regex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
#include "models/weights/json.h"
#include "trainers/data/image/decode.h"
#include "trainers/data/image/image_folder.h"
#include "trainers/data/tar.h"
namespace lockstep {
namespace {

namespace fs = std::filesystem;

struct Image {
  std::string key;
  TarReader::Member member;
  int32_t shard;
  std::string label;
  std::string path;  // In the set that it was packed from.
};

void ReadShard(const fs::path& path, int32_t shard, std::vector<Image>& images) {
  TarReader tar(path);
  Image sample;
  size_t first = images.size();  // Of this sample's images.
  while (const auto member = tar.Next()) {
    NoteProgress();
    const fs::path name = member->name;
    if (std::ranges::any_of(name, [](const fs::path& part) { return IsLitter(part.native()); }))
      continue;
    const size_t dot = member->name.find('.', member->name.rfind('/') + 1);
    if (dot == std::string::npos) continue;
    if (std::string key = member->name.substr(0, dot); key != sample.key) {
      sample = {.key = std::move(key), .shard = shard};
      first = images.size();
    }
    const std::string extension = absl::AsciiStrToLower(member->name.substr(dot + 1));
    if (extension == "cls" || extension == "class")
      sample.label = absl::StripAsciiWhitespace(tar.Content(*member));
    if (extension == "path") sample.path = tar.Content(*member);
    if (IsImageName(member->name)) {
      if (member->is_link)
        throw InputError(member->name,
                         " is a link; make the archive with tar --dereference --hard-dereference");
      images.emplace_back(sample).member = *member;
    }
    for (size_t i = first; i < images.size() && !IsImageName(member->name); ++i) {
      images[i].label = sample.label;
      images[i].path = sample.path;
    }
  }
}

// A label belongs to one image. Its sample's others, such as a.seg.png beside a.jpg, are masks and
// the like. Returns their names.
std::vector<std::string> DropCompanions(std::vector<Image>& images) {
  const auto rank = [](const Image& image) {
    const std::string& name = image.member.name;
    return std::pair(std::ranges::count(name, '.'),
                     !name.ends_with(".jpg") && !name.ends_with(".jpeg"));
  };
  std::vector<Image> kept;
  std::vector<std::string> dropped;
  for (Image& image : images) {
    if (image.label.empty() || kept.empty() || kept.back().key != image.key ||
        kept.back().shard != image.shard) {
      kept.push_back(std::move(image));
      continue;
    }
    if (rank(image) < rank(kept.back())) std::swap(image, kept.back());
    dropped.push_back(image.member.name + ", the second image of a labelled sample");
  }
  images = std::move(kept);
  return dropped;
}

// Empty unless //tools:pack made the shards.
std::vector<std::string> PackedClasses(const fs::path& file) {
  if (!fs::is_regular_file(file)) return {};
  return WhileUsing(file.string(), [&] {
    const Value json = ParseJson(ReadBytes(file)).value_or(Value());
    std::vector<std::string> classes;
    if (json.Find("format_version") == nullptr) return classes;
    if (json.At("format_version").AsInt() > kShardsFormatVersion)
      throw InputError("a newer release of Lockstep wrote it; use that");
    for (const Value& name : json.At("classes").AsList()) classes.push_back(name.AsString());
    return classes;
  });
}

}  // namespace

Catalog ListShards(const fs::path& root, const std::vector<std::string>& shards,
                   Witnesses& witnesses) {
  std::vector<Image> images;
  ProgressBar bar("indexing shards", std::ssize(shards));
  for (int32_t shard = 0; shard < std::ssize(shards); ++shard, bar.Advance()) {
    witnesses.Add(root / shards[shard]);
    WhileUsing((root / shards[shard]).string(),
               [&] { ReadShard(root / shards[shard], shard, images); });
  }
  const bool packed =
      std::ranges::none_of(images, [](const Image& image) { return image.path.empty(); });
  if (packed) std::ranges::stable_sort(images, {}, &Image::key);

  Catalog catalog{.passed_over = DropCompanions(images), .containers = shards};
  std::vector<std::string> labels;
  const bool labelled =
      std::ranges::any_of(images, [](const Image& image) { return !image.label.empty(); });
  for (Image& image : images) {
    if (labelled && image.label.empty()) {
      throw InputError(image.member.name, " in ", (root / shards[image.shard]).string(),
                       " has no .cls file next to it, as others have; give every sample one");
    }
    catalog.names.push_back(std::move(packed ? image.path : image.member.name));
    catalog.container.push_back(image.shard);
    catalog.offsets.push_back(image.member.offset);
    catalog.sizes.push_back(image.member.size);
    if (labelled) labels.push_back(std::move(image.label));
  }
  catalog.SetLabels(labels);
  if (!labelled) return catalog;
  const fs::path description = (root / shards[0]).parent_path() / kShardsFile;
  witnesses.Add(description);
  if (auto classes = PackedClasses(description); classes.size() >= catalog.classes.size())
    catalog.classes = std::move(classes);
  return catalog;
}

std::vector<std::string> ExpandRange(const std::string& pattern) {
  std::smatch range;
  if (!std::regex_search(pattern, range, std::regex(R"(\{(\d{1,7})\.\.(\d{1,7})\})")))
    return {pattern};
  std::vector<std::string> names;
  for (int number = std::stoi(range[1]); number <= std::stoi(range[2]); ++number) {
    names.push_back(absl::StrFormat("%s%0*d%s", range.prefix().str(),
                                    static_cast<int>(range.length(1)), number,
                                    range.suffix().str()));
  }
  return names;
}

}  // namespace lockstep
