#include "trainers/data/image/datasets/subsets.h"

#include <algorithm>
#include <cmath>

#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/hold_out.h"

namespace lockstep {
namespace {

using Members = std::vector<std::vector<int64_t>>;

// Leaves out the classes that have no images.
Members MembersOf(const ImageSource& source) {
  Members members(source.classes().size());
  for (int64_t i = 0; i < source.size(); ++i) {
    if (source.label(i) >= 0) members[source.label(i)].push_back(i);
  }
  std::erase_if(members, [](const auto& some) { return some.empty(); });
  return members;
}

void RequireOfEachClass(const ImageSource& source, int64_t least, const std::string& flag) {
  if (source.classes().empty())
    throw InputError(flag, " needs labels, and the training set has none");
  for (const std::vector<int64_t>& some : MembersOf(source)) {
    if (std::ssize(some) >= least) continue;
    throw InputError(flag, " needs ", least, " training images of each class, and ",
                     Excerpt(source.classes()[source.label(some[0])]), " has ", some.size(),
                     "; add images or remove that class", least > 2 ? ", or ask for fewer" : "");
  }
}

std::vector<uint64_t> SplitHashes(const ImageSource& source, int64_t seed) {
  std::vector<uint64_t> hashes;
  for (int64_t i = 0; i < source.size(); ++i) hashes.push_back(SplitHash(source.name(i), seed));
  return hashes;
}

SharedImages Subset(const SharedImages& whole, std::vector<int64_t> indexes) {
  std::ranges::sort(indexes);
  return std::make_shared<ImageSubset>(whole, std::move(indexes));
}

}  // namespace

HeldOut HoldOut(const SharedImages& whole, double fraction, int64_t seed, bool by_class,
                const std::vector<int64_t>& originals) {
  RequireOfEachClass(*whole, by_class ? 2 : 1, "--val_fraction");
  std::vector<double> labels;
  for (int64_t i = 0; i < whole->size(); ++i)
    labels.push_back(whole->label(i) < 0 ? NAN : static_cast<double>(whole->label(i)));
  std::vector<uint64_t> hashes = SplitHashes(*whole, seed);
  for (size_t i = 0; i < originals.size(); ++i) hashes[i] = hashes[originals[i]];
  JoinGroups(GroupsOf(*whole), hashes);
  std::vector<int64_t> rest, held;
  for (int64_t i = 0; const bool is_held : HoldOut(hashes, labels, fraction, by_class))
    (is_held ? held : rest).push_back(i++);
  if (held.empty())
    throw InputError("--val_fraction finds no image to spare; ",
                     whole->group(0)
                         ? "each class needs its groups to train, so check --group_column"
                         : "add images");
  return {Subset(whole, std::move(rest)), Subset(whole, std::move(held))};
}

SharedImages FewOfEachClass(const SharedImages& whole, int64_t count, int64_t seed) {
  RequireOfEachClass(*whole, count, "--labels_per_class");
  const std::vector<uint64_t> hashes = SplitHashes(*whole, seed);
  std::vector<int64_t> few;
  for (std::vector<int64_t>& some : MembersOf(*whole)) {
    std::ranges::stable_sort(some, {}, [&](int64_t i) { return hashes[i]; });
    few.insert(few.end(), some.begin(), some.begin() + count);
  }
  return Subset(whole, std::move(few));
}

SharedImages LabelledImages(const SharedImages& whole) {
  std::vector<int64_t> labelled;
  for (int64_t i = 0; i < whole->size(); ++i) {
    if (whole->label(i) >= 0) labelled.push_back(i);
  }
  return std::ssize(labelled) == whole->size() ? whole : Subset(whole, std::move(labelled));
}

std::vector<uint64_t> GroupsOf(const ImageSource& source) {
  std::vector<uint64_t> groups;
  for (int64_t i = 0; i < source.size(); ++i)
    groups.push_back(GroupNamed(source.group(i).value_or("")));
  return groups;
}

}  // namespace lockstep
