#include "models/text/parts/packed_batch.h"

#include <torch/types.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "distributed/base/share.h"
#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

std::vector<int64_t> Lengths(const Sequences& sequences) {
  std::vector<int64_t> lengths;
  for (const auto& sequence : sequences) lengths.push_back(std::ssize(sequence));
  return lengths;
}

int64_t Tokens(const Sequences& sequences) {
  const std::vector<int64_t> lengths = Lengths(sequences);
  return std::reduce(lengths.begin(), lengths.end());
}

int64_t RoundUp(int64_t count, int64_t step) { return (count + step - 1) / step * step; }

// Returns a power of two from `least` up, of which `count` holds about `parts`.
int64_t StepFor(int64_t count, int64_t parts, int64_t least) {
  return std::max<int64_t>(least, std::bit_floor<uint64_t>(count) / parts);
}

}  // namespace

PackedShape PackedShape::RoundedFor(const std::vector<Sequences>& batches, int64_t max_length) {
  int64_t most_sequences = 0, longest = 1, most_tokens = 0;
  for (const Sequences& batch : batches) {
    most_sequences = std::max(most_sequences, std::ssize(batch));
    for (const auto& sequence : batch) longest = std::max(longest, std::ssize(sequence));
    most_tokens = std::max(most_tokens, Tokens(batch));
  }
  const int64_t columns = std::min(RoundUp(longest, StepFor(longest, 2, 16)), max_length);
  const int64_t token_step = StepFor(most_tokens, 16, 64);
  // Batches with equal tokens have slightly different numbers of sequences in each update.
  const int64_t sequence_step = batches.size() > 1 ? 4 : 1;

  // Each filler has from one to `columns` tokens.
  const int64_t fewest_fillers = RoundUp(token_step, columns) / columns;
  for (PackedShape shape{RoundUp(most_sequences + fewest_fillers, sequence_step), columns};;
       shape.sequences += sequence_step) {
    int64_t least = 0, most = INT64_MAX;
    for (const Sequences& batch : batches) {
      const int64_t fillers = shape.sequences - std::ssize(batch);
      least = std::max(least, Tokens(batch) + fillers);
      most = std::min(most, Tokens(batch) + fillers * columns);
    }
    shape.tokens = columns == 1 ? least : RoundUp(least, token_step);
    if (shape.tokens <= most) return shape;
  }
}

PackedBatch::PackedBatch(const Sequences& sequences, const TextConfig& config, c10::Device device,
                         int64_t columns)
    : PackedLayout(Lengths(sequences), device, columns), lengths(Lengths(sequences)) {
  std::vector<int64_t> id_list, type_list, position_list, unpooled_list;
  for (const auto& sequence : sequences) {
    unpooled_list.push_back(
        std::ranges::count_if(sequence, [](Token token) { return token.is_unpooled; }));
    int64_t position = config.first_position;
    for (const Token& token : sequence) {
      id_list.push_back(token.id);
      type_list.push_back(config.type_vocab_size > 1 ? token.type_id : 0);
      const bool skipped = config.first_position > 0 && token.id == config.pad_token;
      position_list.push_back(skipped ? config.pad_token : position++);
    }
  }
  const std::vector<at::Tensor> lists =
      UploadTogether({id_list, type_list, position_list, unpooled_list}, device);
  ids = lists[0];
  token_types = lists[1];
  positions = lists[2];
  unpooled = lists[3];
}

PackedBatch PackedBatch::Filled(Sequences sequences, PackedShape shape, const TextConfig& config,
                                c10::Device device) {
  const int64_t real = std::ssize(sequences);
  const int64_t spare_tokens = shape.tokens - Tokens(sequences);
  const std::vector<Token> filler(shape.columns);
  for (int i = 0; i < shape.sequences - real; ++i)
    sequences.emplace_back(filler.data(), ShareOf(spare_tokens, i, shape.sequences - real).size());

  PackedBatch batch(sequences, config, device, shape.columns);
  batch.is_filler = at::arange(shape.sequences, batch.ids.options()).ge(real);
  return batch;
}

}  // namespace lockstep
