#include "models/ops/cpu/row_sums.h"

#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {

at::Tensor SumOfRows(const at::Tensor& x) {
  constexpr int64_t kRows = 256;
  const at::Tensor parts = at::zeros({(x.size(0) + kRows - 1) / kRows, x.size(1)});
  ParallelForChunks(x.size(0), kRows, [&](int64_t first, int64_t count) {
    AddRows(count, x.size(1), ActivationsOf(x) + first * x.size(1), {},
            FloatsOf(parts) + first / kRows * x.size(1));
  });
  return parts.sum(0);
}

}  // namespace lockstep
