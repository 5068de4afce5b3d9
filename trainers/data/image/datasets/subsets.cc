#include "trainers/data/image/datasets/subsets.h"

#include <algorithm>
#include <cmath>

#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/fingerprint.h"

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

// Returns each class's images in an order that the seed decides. Each class must have `least`.
Members Shuffled(const ImageSource& source, int64_t seed, int64_t least, const std::string& flag) {
  if (source.classes().empty())
    throw InputError(flag, " needs labels, and the training set has none");
  std::vector<uint64_t> turns;
  for (int64_t i = 0; i < source.size(); ++i) {
    Fingerprinter name;
    name.Add(source.name(i));
    turns.push_back(KeyedRandom(RandomUse::kSplit,
                                {seed, static_cast<int64_t>(std::stoull(name.Text(), nullptr, 16))})
                        .Bits());
  }
  Members members = MembersOf(source);
  for (std::vector<int64_t>& some : members) {
    if (std::ssize(some) < least) {
      throw InputError(flag, " needs ", least, " training images of each class, and ",
                       Excerpt(source.classes()[source.label(some[0])]), " has ", some.size(),
                       "; add images or remove that class", least > 2 ? ", or ask for fewer" : "");
    }
    std::ranges::stable_sort(some, {}, [&](int64_t i) { return turns[i]; });
  }
  return members;
}

SharedImages Subset(const SharedImages& whole, std::vector<int64_t> indexes) {
  std::ranges::sort(indexes);
  return std::make_shared<ImageSubset>(whole, std::move(indexes));
}

class Balanced final : public ImageSource {
 public:
  explicit Balanced(SharedImages whole) : whole_(std::move(whole)) {}

  int64_t size() const override { return whole_->size(); }
  const std::vector<std::string>& classes() const override { return whole_->classes(); }
  int64_t label(int64_t index) const override { return whole_->label(index % size()); }
  std::string name(int64_t index) const override { return whole_->name(index % size()); }
  int Read(int64_t index, RgbxImage& image, const Wanted& wanted) const override {
    return whole_->Read(index % size(), image, wanted);
  }
  int64_t position(int64_t index) const override { return whole_->position(index % size()); }

  std::vector<int64_t> Order(int64_t seed, int64_t epoch, int64_t /*batch_size*/) const override {
    KeyedRandom random(RandomUse::kOrder, {seed, epoch});
    Members members = MembersOf(*whole_);
    random.Shuffle(members);
    for (std::vector<int64_t>& some : members) random.Shuffle(some);
    std::vector<int64_t> order;
    for (int64_t i = 0; i < size(); ++i) {
      const std::vector<int64_t>& some = members[i % members.size()];
      const int64_t turn = i / std::ssize(members);
      order.push_back(some[turn % some.size()] + turn / std::ssize(some) * size());
    }
    random.Shuffle(order);
    return order;
  }

 private:
  SharedImages whole_;
};

}  // namespace

HeldOut HoldOut(const SharedImages& whole, double fraction, int64_t seed) {
  std::vector<int64_t> rest, held;
  for (const std::vector<int64_t>& some : Shuffled(*whole, seed, 2, "--val_fraction")) {
    const auto cut = some.begin() + std::clamp<int64_t>(std::lround(fraction * some.size()), 1,
                                                        std::ssize(some) - 1);
    held.insert(held.end(), some.begin(), cut);
    rest.insert(rest.end(), cut, some.end());
  }
  for (int64_t i = 0; i < whole->size(); ++i) {
    if (whole->label(i) < 0) rest.push_back(i);
  }
  return {Subset(whole, std::move(rest)), Subset(whole, std::move(held))};
}

SharedImages FewOfEachClass(const SharedImages& whole, int64_t count, int64_t seed) {
  std::vector<int64_t> few;
  for (const std::vector<int64_t>& some : Shuffled(*whole, seed, count, "--labels_per_class"))
    few.insert(few.end(), some.begin(), some.begin() + count);
  return Subset(whole, std::move(few));
}

SharedImages BalanceClasses(const SharedImages& whole) { return std::make_shared<Balanced>(whole); }

}  // namespace lockstep
