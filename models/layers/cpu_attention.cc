#include "models/layers/cpu_attention.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/kernels/cpu/parallel.h"
#include "models/kernels/cpu/primitives.h"
#include "models/layers/dropout.h"
namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr float kHidden = -1e30F;  // SoftmaxRows would turn an infinite score into NaN.

// A piece is one head of one sequence.
struct Piece {
  // These return the piece's part of a [rows, heads, head_dim] tensor.
  Matrix Queries(const at::Tensor& rows) const { return Part(rows, first_query, queries); }
  Matrix Keys(const at::Tensor& rows) const { return Part(rows, first_key, keys); }
  Matrix Part(const at::Tensor& rows, int64_t first, int64_t count) const {
    return {rows.const_data_ptr<float>() + first * rows.stride(0) + head * rows.size(2), count,
            rows.size(2), rows.stride(0)};
  }
  int64_t cells() const { return queries * keys; }

  int64_t head, first_query, queries, first_key, keys;
  int64_t offset;  // Its attention weights start here.
};

std::vector<Piece> Pieces(const at::Tensor& queries, const at::Tensor& keys,
                          const at::Tensor& bounds) {
  const bool one_each = queries.size(0) != keys.size(0);
  const int32_t* const starts = bounds.const_data_ptr<int32_t>();
  std::vector<Piece> pieces;
  for (int64_t sequence = 0, offset = 0; sequence + 1 < bounds.size(0); ++sequence) {
    const int64_t length = starts[sequence + 1] - starts[sequence];
    for (int64_t head = 0; head < keys.size(1); ++head) {
      pieces.push_back({head, one_each ? sequence : starts[sequence], one_each ? 1 : length,
                        starts[sequence], length, offset});
      offset += pieces.back().cells();
    }
  }
  return pieces;
}

void MultiplyInto(const Matrix& out, const Matrix& a, const Matrix& b) {
  Gemm(a, b, 0, const_cast<float*>(out.data), out.stride);
}

float ScaleFor(const at::Tensor& keys) { return static_cast<float>(1 / std::sqrt(keys.size(2))); }

struct Function : torch::autograd::Function<Function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& q, const at::Tensor& k,
                            const at::Tensor& v, const at::Tensor& bounds, DropoutMask mask,
                            bool causal) {
    const std::vector<Piece> pieces = Pieces(q, k, bounds);
    const at::Tensor weights = q.new_empty({pieces.back().offset + pieces.back().cells()});
    at::Tensor result = q.new_empty(q.sizes());
    ParallelFor(std::ssize(pieces), [&, all = weights.data_ptr<float>()](int64_t i) {
      const Piece& piece = pieces[i];
      float* const p = all + piece.offset;
      Gemm(piece.Queries(q), piece.Keys(k).t(), 0, p, piece.keys);
      for (int64_t row = 0; causal && row < piece.queries; ++row)
        std::fill(p + row * piece.keys + row + 1, p + (row + 1) * piece.keys, kHidden);
      SoftmaxRows(piece.queries, piece.keys, ScaleFor(k), p);
      std::vector<float> dropped(mask.probability > 0 ? piece.cells() : 0);
      if (!dropped.empty())
        ApplyDropout(mask, piece.offset, piece.cells(), p, nullptr, dropped.data());
      MultiplyInto(piece.Queries(result),
                   {dropped.empty() ? p : dropped.data(), piece.queries, piece.keys},
                   piece.Keys(v));
    });
    context->save_for_backward({q, k, v, bounds, weights});
    context->saved_data["key"] = static_cast<int64_t>(mask.key);
    context->saved_data["probability"] = mask.probability;
    return result;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& q = saved[0];
    const at::Tensor& k = saved[1];
    const at::Tensor& v = saved[2];
    const DropoutMask mask{static_cast<uint64_t>(context->saved_data["key"].toInt()),
                           static_cast<float>(context->saved_data["probability"].toDouble())};
    const std::vector<Piece> pieces = Pieces(q, k, saved[3]);
    const at::Tensor dy = gradients[0].contiguous();
    const at::Tensor dq = q.new_empty(q.sizes());
    const at::Tensor dk = k.new_empty(k.sizes());
    const at::Tensor dv = v.new_empty(v.sizes());
    ParallelFor(std::ssize(pieces), [&, all = saved[4].const_data_ptr<float>()](int64_t i) {
      const Piece& piece = pieces[i];
      const float* const p = all + piece.offset;
      std::vector<float> cells(piece.cells());
      const Matrix square{cells.data(), piece.queries, piece.keys};
      ApplyDropout(mask, piece.offset, piece.cells(), p, nullptr, cells.data());
      MultiplyInto(piece.Keys(dv), square.t(), piece.Queries(dy));
      MultiplyInto(square, piece.Queries(dy), piece.Keys(v).t());
      ApplyDropout(mask, piece.offset, piece.cells(), cells.data(), nullptr, cells.data());
      SoftmaxRowsBackward(piece.queries, piece.keys, ScaleFor(k), p, cells.data());
      MultiplyInto(piece.Queries(dq), square, piece.Keys(k));
      MultiplyInto(piece.Keys(dk), square.t(), piece.Queries(q));
    });
    return {dq, dk, dv, {}, {}, {}};
  }
};

}  // namespace

at::Tensor AttendOnCpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                       const at::Tensor& bounds, bool causal, double dropout) {
  // The parts of one projection are read in place.
  const auto by_rows = [](const at::Tensor& x) {
    return x.stride(2) == 1 && x.stride(1) == x.size(2) && x.stride(0) >= x.size(1) * x.size(2)
               ? x
               : x.contiguous();
  };
  return Function::apply(by_rows(queries), by_rows(keys), by_rows(values), bounds,
                         dropout > 0 ? DrawDropoutMask(dropout) : DropoutMask{}, causal);
}

}  // namespace lockstep
