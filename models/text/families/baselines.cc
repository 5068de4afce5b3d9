// The two baselines of the ANLI repository's training_extra.py: the mean of the word embeddings,
// and three bidirectional LSTMs with shortcut connections and max pooling.

#include <ATen/autocast_mode.h>
#include <torch/types.h>

#include <numeric>
#include <optional>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "distributed/gpus/upload.h"
#include "models/ops/linear.h"
#include "models/text/families/encoder.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

class Embedded : public Encoder {
 public:
  Embedded(torch::nn::Module& model, const TextConfig& config)
      : words_(AddParameter(model, config.words + ".weight",
                            {config.vocab_size, config.embedding_size})) {}

 protected:
  at::Tensor Words(const at::Tensor& ids) const { return Embed(words_, ids); }

 private:
  at::Tensor words_;
};

class BagOfWords final : public Embedded {
 public:
  using Embedded::Embedded;

  at::Tensor States(const PackedBatch& batch, Pass /*pass*/,
                    const at::Tensor& /*wanted*/) const override {
    return Words(batch.ids);
  }
};

class BidirectionalLstm {
 public:
  BidirectionalLstm(torch::nn::Module& model, const std::string& path, int64_t inputs,
                    int64_t hidden_size)
      : hidden_size_(hidden_size) {
    for (const std::string end : {"_l0", "_l0_reverse"}) {
      const auto add = [&](const char* name, at::IntArrayRef shape) {
        weights_.push_back(AddParameter(model, absl::StrCat(path, name, end), shape));
      };
      add(".weight_ih", {4 * hidden_size, inputs});
      add(".weight_hh", {4 * hidden_size, hidden_size});
      add(".bias_ih", {4 * hidden_size});
      add(".bias_hh", {4 * hidden_size});
    }
  }

  // `x` and `counts` are the data and batch_sizes of PyTorch's PackedSequence.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& counts) const {
    // cuDNN copies the weights into one block, and would warn of that at every step.
    struct Silent final : c10::WarningHandler {
      void process(const c10::Warning& /*warning*/) override {}
    } silent;
    const c10::WarningUtils::WarningHandlerGuard guard(&silent);
    // Autocast runs cuDNN's LSTM in float16 even if asked for bfloat16, which has no loss scaling.
    std::optional<c10::impl::ExcludeDispatchKeyGuard> in_float32;
    if (at::autocast::get_autocast_dtype(at::kCUDA) == at::kBFloat16)
      in_float32.emplace(c10::DispatchKey::AutocastCUDA);
    const at::Tensor start = x.new_zeros({2, *counts.const_data_ptr<int64_t>(), hidden_size_});
    return std::get<0>(at::lstm(x, counts, {start, start}, weights_, /*has_biases=*/true,
                                /*num_layers=*/1, /*dropout=*/0,
                                /*train=*/at::GradMode::is_enabled(), /*bidirectional=*/true));
  }

 private:
  int64_t hidden_size_;
  std::vector<at::Tensor> weights_;
};

class ResidualLstm final : public Embedded {
 public:
  ResidualLstm(torch::nn::Module& model, const TextConfig& config)
      : Embedded(model, config),
        first_(model, "lstm", config.embedding_size, config.lstm_size),
        second_(model, "lstm_1", config.embedding_size + 2 * config.lstm_size, config.lstm_size),
        third_(model, "lstm_2", config.embedding_size + 2 * config.lstm_size, config.lstm_size) {}

  at::Tensor States(const PackedBatch& batch, Pass /*pass*/,
                    const at::Tensor& /*wanted*/) const override {
    const int64_t length = batch.mask.size(-1);
    std::vector<int64_t> longest_first(batch.lengths.size());
    std::iota(longest_first.begin(), longest_first.end(), 0);
    std::ranges::stable_sort(longest_first, std::greater(),
                             [&](int64_t i) { return batch.lengths[i]; });
    std::vector<int64_t> cells;
    std::vector<int64_t> counts(length);
    for (int64_t time = 0; time < length; ++time) {
      for (const int64_t i : longest_first) {
        if (batch.lengths[i] <= time) break;
        cells.push_back(i * length + time);
        ++counts[time];
      }
    }
    const at::Tensor tokens = batch.to_grid.take(Upload(cells, batch.ids.device()));
    const at::Tensor sizes = at::tensor(counts);
    const at::Tensor x = Words(batch.ids.take(tokens));
    const at::Tensor one = first_(x, sizes);
    const at::Tensor two = second_(at::cat({x, one}, 1), sizes);
    const at::Tensor three = third_(at::cat({x, one + two}, 1), sizes);
    return three.index_select(0, tokens.argsort());
  }

 private:
  BidirectionalLstm first_, second_, third_;
};

template <typename T>
TextConfig Baseline(const Value& json, const char* class_name) {
  return {.make_encoder = MakeEncoder<T>,
          .pooling = std::is_same_v<T, BagOfWords> ? Pooling::kMean : Pooling::kMax,
          .class_name = class_name,
          .words = "Embd",
          .aliases = {{"classifier.0", "mlp_1"}, {"classifier.3", "sm"}},
          .embedding_size = ReadSize(json, "embedding_size"),
          .hidden_size = ReadSize(json, "mlp_size", 1024),
          .lstm_size = ReadSize(json, "lstm_size", 1024),
          .supports_flash = false,
          .pooler = "mlp_1",
          .pooler_activation = Activation::kRelu,
          .classifier = "sm",
          .after_pooler_dropout = 0.1};
}

}  // namespace

TextConfig ReadBagOfWordsConfig(const Value& json) {
  TextConfig config = Baseline<BagOfWords>(json, "BagOfWords");
  config.feature_size = config.embedding_size;
  return config;
}

TextConfig ReadResidualLstmConfig(const Value& json) {
  TextConfig config = Baseline<ResidualLstm>(json, "ResEncoder");
  config.feature_size = 2 * config.lstm_size;
  return config;
}

}  // namespace lockstep
