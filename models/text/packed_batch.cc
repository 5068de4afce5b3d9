#include "models/text/packed_batch.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

std::vector<int64_t> Lengths(const Sequences& sequences) {
  std::vector<int64_t> lengths;
  for (const auto& sequence : sequences) lengths.push_back(std::ssize(sequence));
  return lengths;
}

}  // namespace

PackedBatch::PackedBatch(const Sequences& sequences, const TextConfig& config, c10::Device device,
                         int64_t columns)
    : PackedLayout(Lengths(sequences), device, columns), lengths(Lengths(sequences)) {
  std::vector<int64_t> id_list, type_list, position_list;
  for (const auto& sequence : sequences) {
    int64_t position = config.first_position;
    for (const Token& token : sequence) {
      id_list.push_back(token.id);
      type_list.push_back(config.type_vocab_size > 1 ? token.type_id : 0);
      const bool skipped = config.first_position > 0 && token.id == config.pad_token;
      position_list.push_back(skipped ? config.pad_token : position++);
    }
  }
  const std::vector<at::Tensor> lists = UploadTogether({id_list, type_list, position_list}, device);
  ids = lists[0];
  token_types = lists[1];
  positions = lists[2];
}

PackedBatch PackedBatch::Rounded(Sequences sequences, const TextConfig& config,
                                 c10::Device device) {
  const std::vector<int64_t> lengths = Lengths(sequences);
  const int64_t columns =
      std::min<int64_t>(std::bit_ceil<uint64_t>(std::ranges::max(lengths)), config.max_tokens());
  const std::vector<Token> filler(columns - std::reduce(lengths.begin(), lengths.end()) % columns);
  sequences.emplace_back(filler);
  return {sequences, config, device, columns};
}

}  // namespace lockstep
