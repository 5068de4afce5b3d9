#include "models/ops/cpu/cpu_attention.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include <algorithm>
#include <span>

#include "models/ops/cpu/dropout_mask.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/primitives.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr float kHidden = -1e30F;  // SoftmaxRows would turn an infinite score into NaN.

// The weights of sequences up to this length are kept for the backward pass.
constexpr int64_t kLongestKept = 512;
constexpr int64_t kRowsOfLong = 128;
constexpr int64_t kRowsOfWindow = 64;

// A tile is a run of queries of one head of one sequence, with the keys that they can see.
struct Tile {
  // These return the tile's part of a [rows, heads, head_dim] tensor.
  Matrix Queries(const at::Tensor& rows) const { return Part(rows, first_query, queries); }
  Matrix Keys(const at::Tensor& rows) const { return Part(rows, first_key, keys); }
  Matrix Distances(const at::Tensor& table) const {
    return Part(table, table.size(0) / 2 + 1 - keys, 2 * keys - 1);
  }
  Matrix Part(const at::Tensor& rows, int64_t first, int64_t count) const {
    return {rows.const_data_ptr<float>() + first * rows.stride(0) + head * rows.size(2), count,
            rows.size(2), rows.stride(0)};
  }
  int64_t cells() const { return queries * keys; }

  // Calls visit(cell, term) for each score of a whole sequence. `term` is its place in the product
  // of the queries, or of the keys, with Distances.
  void ForEachTerm(bool of_keys, const auto& visit) const {
    for (int64_t i = 0; i < queries; ++i) {
      for (int64_t j = 0; j < keys; ++j)
        visit(i * keys + j, (of_keys ? j : i) * (2 * keys - 1) + keys - 1 + i - j);
    }
  }

  // Calls visit(cell, entry) for each score of a whole sequence, with its place in a distance bias.
  void ForEachDistance(const at::Tensor& bias, const auto& visit) const {
    const int64_t middle = bias.size(0) / 2, heads = bias.size(1);
    for (int64_t i = 0; i < queries; ++i) {
      for (int64_t j = 0; j < keys; ++j) visit(i * keys + j, (middle + i - j) * heads + head);
    }
  }

  int64_t head, first_query, queries, first_key, keys;
  int64_t offset;  // Its attention weights start here.
  bool is_whole;   // No other tile has its keys.
  int64_t sequence;
};

void MultiplyInto(const Matrix& out, const Matrix& a, const Matrix& b, bool adds = false) {
  Gemm(a, b, adds, const_cast<float*>(out.data), out.stride);
}

// The operands of one call, which both passes use.
struct Problem {
  std::vector<Tile> Tiles() const {
    const bool one_each = q.size(0) != k.size(0);
    const int32_t* const starts = bounds.const_data_ptr<int32_t>();
    std::vector<Tile> tiles;
    for (int64_t sequence = 0, offset = 0; sequence + 1 < bounds.size(0); ++sequence) {
      const int64_t start = starts[sequence], length = starts[sequence + 1] - start;
      const int64_t queries = one_each ? 1 : length;
      const int64_t reach = options.window > 0 ? options.window : length;
      const int64_t rows = reach + 1 < length                                ? kRowsOfWindow
                           : length > kLongestKept && !options.is_relative() ? kRowsOfLong
                                                                             : length;
      for (int64_t head = 0; head < k.size(1); ++head) {
        for (int64_t row = 0; row < queries; row += rows) {
          const int64_t count = std::min(rows, queries - row);
          const int64_t first = std::max<int64_t>(0, row - reach);
          tiles.push_back({head, one_each ? sequence : start + row, count, start + first,
                           std::min(length, row + count + reach) - first, offset, count == queries,
                           sequence});
          offset += tiles.back().cells();
        }
      }
    }
    return tiles;
  }

  void ComputeWeights(const Tile& tile, float* p) const {
    Gemm(tile.Queries(q), tile.Keys(k).t(), /*adds=*/false, p, tile.keys);
    for (const bool of_keys : {false, true}) {
      const at::Tensor& table = of_keys ? options.relative_queries : options.relative_keys;
      if (!table.defined()) continue;
      std::vector<float> terms(tile.keys * (2 * tile.keys - 1));
      Gemm(tile.Keys(of_keys ? k : q), tile.Distances(table).t(), /*adds=*/false, terms.data(),
           2 * tile.keys - 1);
      tile.ForEachTerm(of_keys, [&](int64_t cell, int64_t term) { p[cell] += terms[term]; });
    }
    if (options.distance_bias.defined()) {
      const float* const bias = options.distance_bias.const_data_ptr<float>();
      tile.ForEachDistance(options.distance_bias,
                           [&, factor = 1 / scale()](int64_t cell, int64_t entry) {
                             p[cell] += factor * bias[entry];
                           });
    }
    for (int64_t row = 0; (causal || options.window > 0) && row < tile.queries; ++row) {
      const int64_t own = tile.first_query + row - tile.first_key;
      const auto at = [&](int64_t key) {
        return p + row * tile.keys + std::clamp<int64_t>(key, 0, tile.keys);
      };
      if (options.window > 0) std::fill(at(0), at(own - options.window), kHidden);
      std::fill(at(own + 1 + (causal ? 0 : options.window)), at(tile.keys), kHidden);
    }
    SoftmaxRows(tile.queries, tile.keys, scale(), p);
  }

  float scale() const { return static_cast<float>(options.scale(k.size(2))); }

  at::Tensor q, k, v, bounds;
  bool causal;
  AttendOptions options;
  DropoutMask mask;
};

struct Gradients {
  at::Tensor q, k, v, relative_keys, relative_queries, distance_bias;
};

// `p` is null if the forward pass did not keep the tile's weights.
void Backward(const Problem& problem, const Tile& tile, const float* p, const at::Tensor& dy,
              const Gradients& d) {
  const auto& [q, k, v, bounds, causal, options, mask] = problem;
  std::vector<float> cells(tile.cells()), again(p == nullptr ? tile.cells() : 0);
  if (p == nullptr) {
    problem.ComputeWeights(tile, again.data());
    p = again.data();
  }
  const Matrix scores{cells.data(), tile.queries, tile.keys};
  const bool drops = mask.probability > 0;
  if (drops) ApplyDropout(mask, tile.offset, tile.cells(), p, nullptr, cells.data());
  MultiplyInto(tile.Keys(d.v), (drops ? scores : Matrix{p, tile.queries, tile.keys}).t(),
               tile.Queries(dy), !tile.is_whole);
  MultiplyInto(scores, tile.Queries(dy), tile.Keys(v).t());
  if (drops) ApplyDropout(mask, tile.offset, tile.cells(), cells.data(), nullptr, cells.data());
  SoftmaxRowsBackward(tile.queries, tile.keys, problem.scale(), p, cells.data());
  MultiplyInto(tile.Queries(d.q), scores, tile.Keys(k));
  MultiplyInto(tile.Keys(d.k), scores.t(), tile.Queries(q), !tile.is_whole);
  if (d.distance_bias.defined()) {
    float* const sums = d.distance_bias.data_ptr<float>();
    tile.ForEachDistance(d.distance_bias,
                         [&, factor = 1 / problem.scale()](int64_t cell, int64_t entry) {
                           sums[entry] += factor * cells[cell];
                         });
  }
  for (const bool of_keys : {false, true}) {
    const at::Tensor& table = of_keys ? options.relative_queries : options.relative_keys;
    if (!table.defined()) continue;
    std::vector<float> terms(tile.keys * (2 * tile.keys - 1));
    tile.ForEachTerm(of_keys, [&](int64_t cell, int64_t term) { terms[term] = cells[cell]; });
    const Matrix spread{terms.data(), tile.keys, 2 * tile.keys - 1};
    MultiplyInto(tile.Keys(of_keys ? d.k : d.q), spread, tile.Distances(table), /*adds=*/true);
    MultiplyInto(tile.Distances(of_keys ? d.relative_queries : d.relative_keys), spread.t(),
                 tile.Keys(of_keys ? k : q), /*adds=*/true);
  }
}

struct Function : torch::autograd::Function<Function> {
  using Optional = std::optional<at::Tensor>;

  // The tensors are those of `problem`, which autograd sees only as arguments.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& q, const at::Tensor& k,
                            const at::Tensor& v, const Optional& /*relative_keys*/,
                            const Optional& /*relative_queries*/, const Optional& /*distance_bias*/,
                            const Problem& problem, bool keeps) {
    const std::vector<Tile> tiles = problem.Tiles();
    const at::Tensor weights =
        keeps ? q.new_empty({tiles.back().offset + tiles.back().cells()}) : at::Tensor();
    at::Tensor result = q.new_empty(q.sizes());
    const bool drops = problem.mask.probability > 0;
    ParallelFor(std::ssize(tiles), [&](int64_t i) {
      const Tile& tile = tiles[i];
      std::vector<float> scratch(drops || !keeps ? tile.cells() : 0);
      float* const p = keeps ? weights.data_ptr<float>() + tile.offset : scratch.data();
      problem.ComputeWeights(tile, p);
      if (drops) ApplyDropout(problem.mask, tile.offset, tile.cells(), p, nullptr, scratch.data());
      MultiplyInto(tile.Queries(result), {drops ? scratch.data() : p, tile.queries, tile.keys},
                   tile.Keys(v));
    });
    context->save_for_backward({q, k, v, problem.bounds, problem.options.relative_keys,
                                problem.options.relative_queries, weights,
                                problem.options.distance_bias});
    context->saved_data["causal"] = problem.causal;
    context->saved_data["window"] = problem.options.window;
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
                          {0, data["window"].toInt(), saved[4], saved[5], saved[7]},
                          {static_cast<uint64_t>(data["key"].toInt()),
                           static_cast<float>(data["probability"].toDouble())}};
    const std::vector<Tile> tiles = problem.Tiles();
    const bool adds = !std::ranges::all_of(tiles, &Tile::is_whole);
    const auto like = [](const at::Tensor& x, bool zero) {
      return !x.defined() ? at::Tensor() : zero ? x.new_zeros(x.sizes()) : x.new_empty(x.sizes());
    };
    const Gradients d{like(saved[0], false), like(saved[1], adds), like(saved[2], adds),
                      like(saved[4], true),  like(saved[5], true), like(saved[7], true)};
    // One thread takes all the tiles that add to the same rows, in order.
    const int64_t heads = problem.k.size(1);
    const bool by_head = problem.options.is_relative();
    std::vector<std::vector<const Tile*>> lists(heads * (by_head ? 1 : problem.bounds.size(0) - 1));
    for (const Tile& tile : tiles)
      lists[(by_head ? 0 : tile.sequence) * heads + tile.head].push_back(&tile);
    const at::Tensor dy = gradients[0].contiguous();
    const float* const weights = saved[6].defined() ? saved[6].const_data_ptr<float>() : nullptr;
    ParallelFor(std::ssize(lists), [&](int64_t i) {
      for (const Tile* tile : lists[i])
        Backward(problem, *tile, weights == nullptr ? nullptr : weights + tile->offset, dy, d);
    });
    return {d.q, d.k, d.v, d.relative_keys, d.relative_queries, d.distance_bias, {}, {}};
  }
};

}  // namespace

at::Tensor AttendOnCpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                       const at::Tensor& bounds, bool causal, const AttendOptions& options) {
  // The parts of one projection are read in place.
  const auto by_rows = [](const at::Tensor& x) {
    return x.stride(2) == 1 && x.stride(1) == x.size(2) && x.stride(0) >= x.size(1) * x.size(2)
               ? x
               : x.contiguous();
  };
  Problem problem{by_rows(queries),
                  by_rows(keys),
                  by_rows(values),
                  bounds,
                  causal,
                  options,
                  options.dropout > 0 ? DrawDropoutMask(options.dropout) : DropoutMask{}};
  const auto table = [&](at::Tensor& x) {
    return x.defined() ? std::optional(x = by_rows(x)) : std::nullopt;
  };
  const auto relative_keys = table(problem.options.relative_keys);
  const auto relative_queries = table(problem.options.relative_queries);
  at::Tensor& bias = problem.options.distance_bias;
  const auto distance_bias =
      bias.defined() ? std::optional(bias = bias.contiguous()) : std::nullopt;
  const std::span starts(bounds.const_data_ptr<int32_t>(), bounds.size(0));
  const bool all_short = std::ranges::adjacent_find(starts, [](int32_t a, int32_t b) {
                           return b - a > kLongestKept;
                         }) == starts.end();
  return Function::apply(problem.q, problem.k, problem.v, relative_keys, relative_queries,
                         distance_bias, problem, all_short && at::GradMode::is_enabled());
}

}  // namespace lockstep
