#include "models/ops/cpu/cpu_attention.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include <algorithm>

#include "models/ops/cpu/attention_kernels.h"
#include "models/ops/cpu/dropout_mask.h"
#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/gemm.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/padded.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/scratch.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr float kHidden = -1e30F;  // The softmax would turn an infinite score into NaN.
constexpr int64_t kQueriesOfTile = 64;

// The operands of one call, which both passes use.
struct Problem {
  int64_t sequences() const { return bounds.size(0) - 1; }
  int64_t heads() const { return k.size(1); }
  float scale() const { return static_cast<float>(options.scale(k.size(2))); }

  at::Tensor q, k, v, bounds;
  bool causal;
  AttendOptions options;
  DropoutMask mask;
};

struct Gradients {
  at::Tensor q, k, v, relative_keys, relative_queries, distance_bias;
};

Padded NewMatrix(Scratch& scratch, int64_t rows, int64_t columns) {
  return {scratch.Floats(rows * Padded::StrideFor(columns)), rows, columns};
}

Padded Zeros(Scratch& scratch, int64_t rows, int64_t columns) {
  const Padded zeros = NewMatrix(scratch, rows, columns);
  std::fill_n(zeros.data, zeros.size(), 0.F);
  return zeros;
}

// Returns a b^T.
Padded ProductOfRows(Scratch& scratch, Padded a, Padded b) {
  const Padded turned = NewMatrix(scratch, b.columns, b.rows);
  const Padded product = NewMatrix(scratch, a.rows, b.rows);
  Transpose(b, turned);
  MultiplyPadded(a.matrix(), turned, /*adds=*/false, product);
  return product;
}

// One head of one sequence.
class OneHead {
 public:
  OneHead(const Problem& problem, int64_t sequence, int64_t head)
      : problem_(problem),
        options_(problem.options),
        head_(head),
        start_(problem.bounds.const_data_ptr<int32_t>()[sequence]),
        length_(problem.bounds.const_data_ptr<int32_t>()[sequence + 1] - start_),
        has_one_query_(problem.q.size(0) != problem.k.size(0)),
        first_query_(has_one_query_ ? sequence : start_),
        keys_(Read(scratch_, problem.k, start_, length_)),
        values_(Read(scratch_, problem.v, start_, length_)) {}

  void Forward(const at::Tensor& result) const {
    ForEachTile([&](const Tile& tile, Scratch& scratch) {
      const Padded q = Read(scratch, problem_.q, tile.row, tile.queries);
      const Padded weights = Weights(tile, q, scratch);
      Drop(tile, weights);
      // The queries have been used, so their memory takes the result.
      MultiplyPadded(weights.matrix().t(), tile.Of(values_), /*adds=*/false, q);
      Write(q, result, tile.row);
    });
  }

  void Backward(const at::Tensor& upstream, const Gradients& d) {
    const Padded d_keys = Zeros(scratch_, length_, keys_.columns);
    const Padded d_values = Zeros(scratch_, length_, keys_.columns);
    ForEachTile([&](const Tile& tile, Scratch& scratch) {
      const Padded q = Read(scratch, problem_.q, tile.row, tile.queries);
      const Padded dy = Read(scratch, upstream, tile.row, tile.queries);
      const Padded weights = Weights(tile, q, scratch);
      const Padded d_scores = ProductOfRows(scratch, tile.Of(values_), dy);
      Drop(tile, d_scores);
      SoftmaxColumnsBackward(problem_.scale(), weights, d_scores);
      Drop(tile, weights);
      MultiplyPadded(weights.matrix(), dy, /*adds=*/true, tile.Of(d_values));

      const Padded d_queries = NewMatrix(scratch, tile.queries, q.columns);
      MultiplyPadded(d_scores.matrix(), q, /*adds=*/true, tile.Of(d_keys));
      MultiplyPadded(d_scores.matrix().t(), tile.Of(keys_), /*adds=*/false, d_queries);
      RelativeTermsBackward(d_scores, q, d_queries, d_keys, d);
      Write(d_queries, d.q, tile.row);
    });
    Write(d_keys, d.k, start_);
    Write(d_values, d.v, start_);
  }

 private:
  // A run of queries, with the keys that they can see. With relative terms it has them all.
  struct Tile {
    Padded Of(Padded all) const { return all.Rows(first_key, keys); }

    int64_t row;  // That of the first query, in the batch.
    int64_t first_query, queries, first_key, keys;
  };

  void ForEachTile(const auto& work) const {
    const int64_t queries = has_one_query_ ? 1 : length_;
    const int64_t step = options_.is_relative() ? queries : kQueriesOfTile;
    const int64_t reach = options_.window > 0 ? options_.window : length_;
    for (int64_t first = 0; first < queries; first += step) {
      const int64_t count = std::min(step, queries - first);
      const int64_t first_key = std::max<int64_t>(0, first - reach);
      Scratch scratch;
      work(Tile{first_query_ + first, first, count, first_key,
                std::min(length_, first + count + reach) - first_key},
           scratch);
    }
  }

  // These take the head's part of a tensor of [rows, heads, head_dim].
  Activations PartOf(const at::Tensor& tensor, int64_t row) const {
    return ActivationsOf(tensor) + (row * tensor.stride(0) + head_ * tensor.size(2));
  }
  Padded Read(Scratch& scratch, const at::Tensor& tensor, int64_t row, int64_t count) const {
    const Padded rows = NewMatrix(scratch, count, tensor.size(2));
    CopyIn(PartOf(tensor, row), tensor.stride(0), rows);
    return rows;
  }
  void Write(Padded rows, const at::Tensor& tensor, int64_t row) const {
    CopyOut(rows, PartOf(tensor, row), tensor.stride(0));
  }
  // Returns the rows of a relative table that this sequence's distances reach.
  Matrix Distances(const at::Tensor& table) const {
    return {PartOf(table, table.size(0) / 2 + 1 - length_).floats(), 2 * length_ - 1, table.size(2),
            table.stride(0)};
  }

  // Calls visit(score, query, key, distance), where the distances count from 0.
  void ForEachScore(Padded scores, const auto& visit) const {
    for (int64_t key = 0; key < length_; ++key) {
      for (int64_t query = 0; query < length_; ++query)
        visit(scores.At(key, query), query, key, length_ - 1 + query - key);
    }
  }

  Padded Weights(const Tile& tile, Padded q, Scratch& scratch) const {
    const Padded scores = ProductOfRows(scratch, tile.Of(keys_), q);
    AddRelativeTerms(q, scores);
    for (int64_t key = 0; (problem_.causal || options_.window > 0) && key < tile.keys; ++key) {
      const int64_t own = tile.first_key + key - tile.first_query;
      const auto at = [&](int64_t query) {
        return &scores.At(key, 0) + std::clamp<int64_t>(query, 0, tile.queries);
      };
      std::fill(at(0), at(problem_.causal ? own : own - options_.window), kHidden);
      if (options_.window > 0) std::fill(at(own + 1 + options_.window), at(tile.queries), kHidden);
    }
    SoftmaxColumns(problem_.scale(), scores);
    return scores;
  }

  void AddRelativeTerms(Padded q, Padded scores) const {
    for (const bool of_keys : {false, true}) {
      const at::Tensor& table = of_keys ? options_.relative_queries : options_.relative_keys;
      if (!table.defined()) continue;
      Scratch scratch;
      const Padded terms = NewMatrix(scratch, length_, 2 * length_ - 1);
      Gemm((of_keys ? keys_ : q).matrix(), Distances(table).t(), /*adds=*/false, terms.data,
           terms.stride());
      ForEachScore(scores, [&](float& score, int64_t query, int64_t key, int64_t distance) {
        score += terms.At(of_keys ? key : query, distance);
      });
    }
    if (!options_.distance_bias.defined()) return;
    const Matrix bias = Distances(options_.distance_bias);
    ForEachScore(scores, [&, factor = 1 / problem_.scale()](float& score, int64_t, int64_t,
                                                            int64_t distance) {
      score += factor * bias.data[distance * bias.stride];
    });
  }

  void RelativeTermsBackward(Padded d_scores, Padded q, Padded d_queries, Padded d_keys,
                             const Gradients& d) const {
    for (const bool of_keys : {false, true}) {
      const at::Tensor& table = of_keys ? options_.relative_queries : options_.relative_keys;
      if (!table.defined()) continue;
      Scratch scratch;
      const Padded terms = Zeros(scratch, length_, 2 * length_ - 1);
      ForEachScore(d_scores, [&](float score, int64_t query, int64_t key, int64_t distance) {
        terms.At(of_keys ? key : query, distance) = score;
      });
      const Padded d_content = of_keys ? d_keys : d_queries;
      const Matrix d_table = Distances(of_keys ? d.relative_queries : d.relative_keys);
      Gemm(terms.matrix(), Distances(table), /*adds=*/true, d_content.data, d_content.stride());
      Gemm(terms.matrix().t(), (of_keys ? keys_ : q).matrix(), /*adds=*/true,
           const_cast<float*>(d_table.data), d_table.stride);
    }
    if (!d.distance_bias.defined()) return;
    const Matrix d_bias = Distances(d.distance_bias);
    ForEachScore(d_scores, [&, factor = 1 / problem_.scale()](float score, int64_t, int64_t,
                                                              int64_t distance) {
      const_cast<float*>(d_bias.data)[distance * d_bias.stride] += factor * score;
    });
  }

  // Each tile has a key of its own, by a multiple of 2^64 over the golden ratio.
  void Drop(const Tile& tile, Padded weights) const {
    if (problem_.mask.probability == 0) return;
    const uint64_t number = tile.row * problem_.heads() + head_;
    ApplyDropout({problem_.mask.key + number * 0x9e3779b97f4a7c15, problem_.mask.probability}, 0,
                 weights.size(), weights.data, nullptr, weights.data);
  }

  const Problem& problem_;
  const AttendOptions& options_;
  int64_t head_, start_, length_;
  bool has_one_query_;
  int64_t first_query_;
  Scratch scratch_;
  Padded keys_, values_;
};

struct Function : torch::autograd::Function<Function> {
  using Optional = std::optional<at::Tensor>;

  // The tensors are those of `problem`, which autograd sees only as arguments.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& q, const at::Tensor& k,
                            const at::Tensor& v, const Optional& /*relative_keys*/,
                            const Optional& /*relative_queries*/, const Optional& /*distance_bias*/,
                            const Problem& problem) {
    at::Tensor result = q.new_empty(q.sizes());
    ParallelFor(problem.sequences() * problem.heads(), [&](int64_t i) {
      OneHead(problem, i / problem.heads(), i % problem.heads()).Forward(result);
    });

    const AttendOptions& options = problem.options;
    context->save_for_backward({q, k, v, problem.bounds, options.relative_keys,
                                options.relative_queries, options.distance_bias});
    context->saved_data["causal"] = problem.causal;
    context->saved_data["window"] = options.window;
    context->saved_data["key"] = static_cast<int64_t>(problem.mask.key);
    context->saved_data["probability"] = problem.mask.probability;
    return result;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    auto& data = context->saved_data;
    const Problem problem{saved[0],
                          saved[1],
                          saved[2],
                          saved[3],
                          data["causal"].toBool(),
                          {0, data["window"].toInt(), saved[4], saved[5], saved[6]},
                          {static_cast<uint64_t>(data["key"].toInt()),
                           static_cast<float>(data["probability"].toDouble())}};
    const auto empty = [](const at::Tensor& x) { return x.new_empty(x.sizes()); };
    const auto zeros = [](const at::Tensor& x) { return x.defined() ? x.new_zeros(x.sizes()) : x; };
    const Gradients d{empty(saved[0]), empty(saved[1]), empty(saved[2]),
                      zeros(saved[4]), zeros(saved[5]), zeros(saved[6])};

    // All sequences add to a relative table's gradient, so one thread takes a head of them all.
    const int64_t heads = problem.heads();
    const int64_t together = problem.options.is_relative() ? problem.sequences() : 1;
    const at::Tensor dy = gradients[0].contiguous();
    ParallelFor(problem.sequences() / together * heads, [&](int64_t i) {
      for (int64_t j = 0; j < together; ++j)
        OneHead(problem, i / heads + j, i % heads).Backward(dy, d);
    });
    return {d.q, d.k, d.v, d.relative_keys, d.relative_queries, d.distance_bias, {}};
  }
};

// The parts of one projection are read in place.
at::Tensor ByRows(const at::Tensor& x) {
  const bool fits = !x.defined() || (x.stride(2) == 1 && x.stride(1) == x.size(2) &&
                                     x.stride(0) >= x.size(1) * x.size(2));
  return fits ? x : x.contiguous();
}

}  // namespace

at::Tensor AttendOnCpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                       const at::Tensor& bounds, bool causal, const AttendOptions& options) {
  const at::Tensor& bias = options.distance_bias;  // It becomes a table with heads of one channel.
  const Problem problem{
      ByRows(queries),
      ByRows(keys),
      ByRows(values),
      bounds,
      causal,
      {options.dropout, options.window, ByRows(options.relative_keys),
       ByRows(options.relative_queries), bias.defined() ? bias.contiguous().unsqueeze(2) : bias},
      options.dropout > 0 ? DrawDropoutMask(options.dropout) : DropoutMask{}};
  return Function::apply(problem.q, problem.k, problem.v, IfDefined(problem.options.relative_keys),
                         IfDefined(problem.options.relative_queries),
                         IfDefined(problem.options.distance_bias), problem);
}

}  // namespace lockstep
