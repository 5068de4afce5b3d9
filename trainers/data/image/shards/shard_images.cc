#include "trainers/data/image/shards/shard_images.h"

#include <fcntl.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "trainers/data/read_at.h"

namespace lockstep {
namespace {

constexpr int64_t kLanes = 64;
constexpr size_t kMostHeld = kLanes + 16;  // A block that two lanes share stays cached longer.

}  // namespace

ShardImages::ShardImages(const std::filesystem::path& root, Catalog catalog, PixelOptions options,
                         int64_t block_bytes)
    : ImageFiles(root, std::move(catalog), std::move(options)),
      stored_(size()),
      positions_(size()) {
  const auto place = [&](int64_t index) {
    return std::pair(catalog_.container[index], catalog_.offsets[index]);
  };
  std::iota(stored_.begin(), stored_.end(), 0);
  std::ranges::sort(stored_, {}, place);
  for (int64_t position = 0; position < size(); ++position) {
    positions_[stored_[position]] = position;
    const auto [shard, offset] = place(stored_[position]);
    if (position == 0 ||
        std::pair(shard, offset - block_bytes) >= place(stored_[block_starts_.back()])) {
      block_starts_.push_back(position);
    }
  }
  block_starts_.push_back(size());
}

std::shared_ptr<ShardImages::Held> ShardImages::Hold(int64_t block) const {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Held> held;
  if (const auto found =
          std::ranges::find(held_, block, [](const auto& each) { return each->block; });
      found != held_.end()) {
    held = *found;
    held_.erase(found);
  } else {
    held = std::make_shared<Held>(block, block_starts_[block + 1] - block_starts_[block]);
  }
  if (--held->unserved > 0) held_.push_front(held);
  if (held_.size() > kMostHeld) held_.pop_back();
  return held;
}

std::string ShardImages::FileBytes(int64_t index) const {
  const int64_t block =
      std::ranges::upper_bound(block_starts_, positions_[index]) - block_starts_.begin() - 1;
  const int64_t start = catalog_.offsets[stored_[block_starts_[block]]];
  const int64_t last = stored_[block_starts_[block + 1] - 1];
  const std::shared_ptr<Held> held = Hold(block);
  const std::lock_guard lock(held->reading);
  if (held->bytes.empty()) {
    const FileDescriptor file(open((root_ / catalog_.FileOf(index)).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.valid()) FailToOpen(root_ / catalog_.FileOf(index));
    held->bytes = ReadAt(file, start, catalog_.offsets[last] + catalog_.sizes[last] - start);
    ++blocks_read_;
  }
  if (catalog_.offsets[index] - start + catalog_.sizes[index] > std::ssize(held->bytes))
    throw InputError("the shard is truncated");
  return held->bytes.substr(catalog_.offsets[index] - start, catalog_.sizes[index]);
}

std::vector<int64_t> ShardImages::Order(int64_t seed, int64_t epoch, int64_t batch_size) const {
  KeyedRandom random(RandomUse::kOrder, {seed, epoch});
  std::vector<int64_t> sequence;
  for (const int64_t block : random.Permutation(std::ssize(block_starts_) - 1)) {
    sequence.insert(sequence.end(), stored_.begin() + block_starts_[block],
                    stored_.begin() + block_starts_[block + 1]);
    auto added = std::span(sequence).last(block_starts_[block + 1] - block_starts_[block]);
    random.Shuffle(added);
  }
  const auto lane_of = [&](int64_t place) { return place % batch_size * kLanes / batch_size; };
  std::vector<int64_t> next(kLanes + 1);  // This is each lane's next place in `sequence`.
  for (int64_t place = 0; place < size(); ++place) ++next[lane_of(place) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<int64_t> order;
  for (int64_t place = 0; place < size(); ++place)
    order.push_back(sequence[next[lane_of(place)]++]);
  return order;
}

}  // namespace lockstep
