#include <algorithm>
#include <cmath>

#include "models/ops/cuda/activation_kernels.h"
#include "models/ops/cuda/device.h"
#include "models/ops/cuda/row_blocks.h"

namespace lockstep::gpu {
namespace {

constexpr int kThreads = 128;
constexpr int kResidentBlocks = 8;
// A row gives a thread only eight bytes of a 16-bit input, which is too little to keep an H100's
// memory busy, so the thread loads several rows before it uses any.
constexpr int kRowsInFlight = 2;
constexpr int kTile = kThreads * kColumnsPerThread;

struct Point {
  float value;
  float slope;
};

LOCKSTEP_DEVICE Point Evaluate(Activation activation, float x) {
  switch (activation) {
    case Activation::kGelu: {
      const float share = 0.5F * (1 + erff(0.70710678F * x));
      return {x * share, share + x * 0.39894228F * expf(-0.5F * x * x)};
    }
    case Activation::kTanhGelu: {
      const float t = tanhf(0.79788456F * x * (1 + 0.044715F * x * x));
      const float inner_slope = 0.79788456F * (1 + 3 * 0.044715F * x * x);
      return {0.5F * x * (1 + t), 0.5F * (1 + t + x * (1 - t * t) * inner_slope)};
    }
    case Activation::kRelu:
      return x <= 0 ? Point{0, 0} : Point{x, 1};  // A NaN passes.
    case Activation::kTanh: {
      const float t = tanhf(x);
      return {t, 1 - t * t};
    }
    case Activation::kHardSwish:
      return x <= -3 ? Point{0, 0} : x >= 3 ? Point{x, 1} : Point{x * (x + 3) / 6, x / 3 + 0.5F};
    case Activation::kSilu:
      break;
  }
  const float share = 1 / (1 + expf(-x));
  return {x * share, share * (1 + x * (1 - share))};
}

// A thread keeps its columns, and takes every `parts`th row.
template <typename T>
struct Work {
  LOCKSTEP_DEVICE Work(const ActivationInput& input, int parts)
      : input(input),
        part(BlockIndex() % parts),
        column(BlockIndex() / parts * kTile + ThreadIndex() * kColumnsPerThread),
        parts(parts),
        stride(input.gated ? 2 * input.columns : input.columns) {}

  // Half 1 is the gate's.
  LOCKSTEP_DEVICE int64_t Offset(int64_t row, int half) const {
    return row * stride + half * input.columns + column;
  }
  LOCKSTEP_DEVICE int64_t ResultOffset(int64_t row) const { return row * input.columns + column; }

  // These stay in their stored type until they are used, so that a load waits for nothing.
  struct Row {
    Vector<T, kColumnsPerThread> halves[2], upstream;
  };
  LOCKSTEP_DEVICE Row RowAt(int64_t row, const void* dy) const {
    Row loaded{};
    loaded.halves[0] = Load<T, kColumnsPerThread>(input.x, Offset(row, 0));
    if (input.gated) loaded.halves[1] = Load<T, kColumnsPerThread>(input.x, Offset(row, 1));
    if (dy != nullptr) loaded.upstream = Load<T, kColumnsPerThread>(dy, ResultOffset(row));
    return loaded;
  }
  LOCKSTEP_DEVICE Columns Biased(const Row& row, int half) const {
    return EachColumn([&](int i) { return row.halves[half][i]; }) +
           LoadColumns<float>(input.bias, Offset(0, half));
  }

  // Calls use(number, row) for each of the thread's rows. `dy` may be null.
  template <typename Use>
  LOCKSTEP_DEVICE void ForEachRow(const void* dy, const Use& use) const {
    for (int64_t first = part; first < input.rows; first += kRowsInFlight * parts) {
      Row rows[kRowsInFlight] = {};
      LOCKSTEP_UNROLL
      for (int i = 0; i < kRowsInFlight; ++i) {
        if (first + i * parts < input.rows) rows[i] = RowAt(first + i * parts, dy);
      }
      LOCKSTEP_UNROLL
      for (int i = 0; i < kRowsInFlight; ++i) {
        if (first + i * parts < input.rows) use(first + i * parts, rows[i]);
      }
    }
  }

  const ActivationInput& input;
  int part;
  int column;
  int parts;
  int stride;
};

template <typename T>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void ForwardKernel(ActivationInput input, int parts, void* y) {
  const Work<T> work(input, parts);
  if (work.column >= input.columns) return;
  work.ForEachRow(nullptr, [&](int64_t number, const auto& row) {
    const Columns x = work.Biased(row, 0);
    Columns result = EachColumn([&](int i) { return Evaluate(input.activation, x[i]).value; });
    if (input.gated) result = result * work.Biased(row, 1);
    StoreColumns<T>(y, work.ResultOffset(number), result);
  });
}

template <typename T>
LOCKSTEP_KERNEL(kThreads, kResidentBlocks)
void BackwardKernel(ActivationInput input, int parts, const void* dy, void* dx, float* d_bias) {
  const Work<T> work(input, parts);
  if (work.column >= input.columns) return;
  Columns first_half{}, second_half{};
  work.ForEachRow(dy, [&](int64_t number, const auto& row) {
    const Columns x = work.Biased(row, 0);
    Columns d_first, d_second;
    LOCKSTEP_UNROLL
    for (int i = 0; i < kColumnsPerThread; ++i) {
      const Point point = Evaluate(input.activation, x[i]);
      d_first.Set(i, row.upstream[i] * point.slope);
      d_second.Set(i, row.upstream[i] * point.value);
    }
    if (input.gated) {
      d_first = d_first * work.Biased(row, 1);
      second_half = second_half + d_second;
      StoreColumns<T>(dx, work.Offset(number, 1), d_second);
    }
    first_half = first_half + d_first;
    StoreColumns<T>(dx, work.Offset(number, 0), d_first);
  });
  StoreColumns<float>(d_bias, work.Offset(work.part, 0), first_half);
  if (input.gated) StoreColumns<float>(d_bias, work.Offset(work.part, 1), second_half);
}

}  // namespace

int ActivationInput::Parts(const Target& target) const {
  constexpr int kFewestRows = 4;
  return std::min(CeilDiv(rows, kFewestRows),
                  CeilDiv(2 * kResidentBlocks * target.multiprocessors, CeilDiv(columns, kTile)));
}

void LaunchActivate(const ActivationInput& input, void* y, const Target& target) {
  const int parts = input.Parts(target);
  ForType(input.type, [&]<typename T>() {
    Launch(ForwardKernel<T>, parts * CeilDiv(input.columns, kTile), kThreads, target.stream, input,
           parts, y);
  });
}

void LaunchActivateBackward(const ActivationInput& input, const void* dy, void* dx, float* parts,
                            const Target& target) {
  const int count = input.Parts(target);
  ForType(input.type, [&]<typename T>() {
    Launch(BackwardKernel<T>, count * CeilDiv(input.columns, kTile), kThreads, target.stream, input,
           count, dy, dx, parts);
  });
}

}  // namespace lockstep::gpu
