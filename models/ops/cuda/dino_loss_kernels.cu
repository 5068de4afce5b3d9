#include <cfloat>
#include <cmath>

#include "models/ops/cuda/device.h"
#include "models/ops/cuda/dino_loss_kernels.h"
#include "models/ops/cuda/row_blocks.h"

namespace lockstep::gpu {
namespace {

constexpr int kThreads = 256;

// One view's logits, for the student or the teacher.
template <typename T, int kWidth>
class Row {
 public:
  using Floats = Vector<float, kWidth>;

  LOCKSTEP_DEVICE Row(const DinoLogits& logits, int64_t image, int view)
      : logits_(logits),
        of_teacher_(view >= logits.views),
        start_((of_teacher_ ? 2 * image + view - logits.views : image * logits.views + view) *
               logits.classes),
        terms_(logits.terms + image * (logits.views + 2) + view),
        temperature_(of_teacher_ ? *logits.teacher_temperature : logits.student_temperature) {}

  LOCKSTEP_DEVICE int64_t start() const { return start_; }
  LOCKSTEP_DEVICE SoftmaxTerms& terms() const { return *terms_; }
  LOCKSTEP_DEVICE float temperature() const { return temperature_; }

  // Returns (logits - center) - largest. The centre goes last, so that near the largest logit the
  // first difference is exact, and the low temperature magnifies no rounding.
  LOCKSTEP_DEVICE Floats Below(float largest, int column) const {
    const auto stored =
        Load<T, kWidth>(of_teacher_ ? logits_.teacher : logits_.student, start_ + column);
    Floats values;
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i)
      values.Set(i, (stored[i] - largest) - (of_teacher_ ? logits_.center[column + i] : 0));
    return values;
  }

  LOCKSTEP_DEVICE Floats LogProbabilities(int column) const {
    const SoftmaxTerms terms = *terms_;
    Floats values = Below(terms.largest, column);
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i) values.Set(i, values[i] / temperature_ - terms.log_total);
    return values;
  }

 private:
  const DinoLogits& logits_;
  bool of_teacher_;
  int64_t start_;
  SoftmaxTerms* terms_;
  float temperature_;
};

// BlockSum finds a maximum with this. A NaN is missed here, and shows in the total.
struct Largest {
  LOCKSTEP_DEVICE Largest operator+(Largest other) const { return {fmaxf(value, other.value)}; }

  float value;
};

// A block reads one row twice, the second time from the cache.
template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, 2)
void TermsKernel(DinoLogits logits) {
  const Row<T, kWidth> row(logits, BlockIndex() / (logits.views + 2),
                           BlockIndex() % (logits.views + 2));
  const auto for_each = [&](float largest, const auto& use) {
    for (int column = ThreadIndex() * kWidth; column < logits.classes;
         column += kThreads * kWidth) {
      const auto values = row.Below(largest, column);
      LOCKSTEP_UNROLL
      for (int i = 0; i < kWidth; ++i) use(values[i]);
    }
  };
  Largest largest{-FLT_MAX};
  for_each(0, [&](float value) { largest = largest + Largest{value}; });
  largest = BlockSum<Largest>(kThreads)(largest);
  float total = 0;
  for_each(largest.value, [&](float value) { total += expf(value / row.temperature()); });
  total = BlockSum<float>(kThreads)(total);
  if (ThreadIndex() == 0) row.terms() = {largest.value, logf(total)};
}

// A thread has kWidth classes of all views of one image.
template <typename T, int kWidth>
struct Work {
  LOCKSTEP_DEVICE explicit Work(const DinoLogits& logits)
      : image(BlockIndex() % logits.images),
        column((BlockIndex() / logits.images * kThreads + ThreadIndex()) * kWidth) {
    if (column >= logits.classes) return;
    LOCKSTEP_UNROLL
    for (int view = 0; view < 2; ++view) {
      const auto logs = Row<T, kWidth>(logits, image, logits.views + view).LogProbabilities(column);
      LOCKSTEP_UNROLL
      for (int i = 0; i < kWidth; ++i) {
        teacher[view][i] = expf(logs[i]);
        entropy -= teacher[view][i] * logs[i];
      }
    }
  }

  // Returns the sum of the teacher's probabilities over its views other than this one.
  LOCKSTEP_DEVICE float Target(int view, int i) const {
    return (view == 0 ? 0 : teacher[0][i]) + (view == 1 ? 0 : teacher[1][i]);
  }

  int64_t image;
  int column;
  float teacher[2][kWidth] = {};
  float entropy = 0;
};

template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, 2)
void LossKernel(DinoLogits logits, float* parts) {
  const Work<T, kWidth> work(logits);
  float loss = 0;
  for (int view = 0; view < logits.views && work.column < logits.classes; ++view) {
    const auto logs = Row<T, kWidth>(logits, work.image, view).LogProbabilities(work.column);
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i) loss -= work.Target(view, i) * logs[i];
  }
  const TwoSums sums = BlockSum<TwoSums>(kThreads)({loss, work.entropy});
  if (ThreadIndex() != 0) return;
  parts[2 * int64_t{BlockIndex()}] = sums.first / (2 * (logits.views - 1));
  parts[2 * int64_t{BlockIndex()} + 1] = sums.second / 2;
}

template <typename T, int kWidth>
LOCKSTEP_KERNEL(kThreads, 2)
void BackwardKernel(DinoLogits logits, const float* d_loss, void* d_student) {
  const Work<T, kWidth> work(logits);
  const float factor = *d_loss / (logits.student_temperature * 2 * (logits.views - 1));
  for (int view = 0; view < logits.views && work.column < logits.classes; ++view) {
    const Row<T, kWidth> row(logits, work.image, view);
    const auto logs = row.LogProbabilities(work.column);
    Vector<T, kWidth> gradient;
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i)
      gradient.Set(i, factor * ((view < 2 ? 1 : 2) * expf(logs[i]) - work.Target(view, i)));
    Store(d_student, row.start() + work.column, gradient);
  }
}

bool IsWide(const DinoLogits& logits) { return logits.classes % VectorWidth(logits.type) == 0; }

}  // namespace

int64_t DinoLogits::Parts() const {
  return images * CeilDiv(classes, kThreads * (IsWide(*this) ? VectorWidth(type) : 1));
}

void LaunchDinoLoss(const DinoLogits& logits, float* parts, const Target& target) {
  ForElements(logits.type, IsWide(logits), [&]<typename T, int kWidth>() {
    Launch(TermsKernel<T, kWidth>, logits.images * (logits.views + 2), kThreads, target.stream,
           logits);
    Launch(LossKernel<T, kWidth>, logits.Parts(), kThreads, target.stream, logits, parts);
  });
}

void LaunchDinoLossBackward(const DinoLogits& logits, const float* d_loss, void* d_student,
                            const Target& target) {
  ForElements(logits.type, IsWide(logits), [&]<typename T, int kWidth>() {
    Launch(BackwardKernel<T, kWidth>, logits.Parts(), kThreads, target.stream, logits, d_loss,
           d_student);
  });
}

}  // namespace lockstep::gpu
