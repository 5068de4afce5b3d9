#include "trainers/inference/occlusion.h"

#include <array>
#include <cmath>
#include <functional>

#include "trainers/targets/target.h"

namespace lockstep {
namespace {

constexpr int64_t kCells = 8;   // The grid has so many along each side.
constexpr int64_t kWindow = 2;  // A window has so many cells along each side.
constexpr int64_t kPlaces = kCells - kWindow + 1;

// Returns how far each later row's score is below the first row's. A class's score is its log-odds,
// which still moves where its probability is nearly 1. A number may move either way.
at::Tensor Falls(const Target& target, const at::Tensor& outputs) {
  const int64_t answer = outputs[0].argmax().item<int64_t>();
  at::Tensor scores = outputs.select(1, answer);
  if (target.scheme().has_one_class_a_row())
    scores = scores - outputs.index_fill(1, at::tensor(answer), -INFINITY).logsumexp(1);
  const at::Tensor falls = scores[0] - scores.slice(0, 1);
  return target.scheme().has_own_classes() ? falls : falls.abs();
}

}  // namespace

at::Tensor OcclusionMap(const std::function<at::Tensor(const at::Tensor&)>& model,
                        const Target& target, const at::Tensor& image,
                        const std::array<uint8_t, 3>& fill) {
  const int64_t height = image.size(0), width = image.size(1);
  const at::Tensor batch = image.repeat({1 + kPlaces * kPlaces, 1, 1, 1});
  const at::Tensor covers = at::zeros({kPlaces * kPlaces, kCells, kCells}, at::kDouble);
  for (int64_t place = 0; place < kPlaces * kPlaces; ++place) {
    const int64_t y = place / kPlaces, x = place % kPlaces;
    covers[place].narrow(0, y, kWindow).narrow(1, x, kWindow).fill_(1);
    batch[1 + place]
        .slice(0, height * y / kCells, height * (y + kWindow) / kCells)
        .slice(1, width * x / kCells, width * (x + kWindow) / kCells)
        .copy_(at::tensor(at::ArrayRef<uint8_t>(fill)));
  }

  const at::Tensor falls = Falls(target, model(batch).to(at::kDouble));
  const at::Tensor map = ((covers * falls.view({-1, 1, 1})).sum(0) / covers.sum(0)).relu();
  return map / map.max().clamp_min(1e-12);
}

at::Tensor DrawHeatMap(const at::Tensor& image, const at::Tensor& map) {
  const at::Tensor heat =
      at::upsample_bilinear2d(map.unsqueeze(0).unsqueeze(0), {image.size(0), image.size(1)},
                              /*align_corners=*/false)[0][0]
          .unsqueeze(2);
  const at::Tensor lit = image * (0.35 + 0.65 * heat);
  const at::Tensor tinted =
      at::lerp(lit, at::tensor({255.0, 40.0, 0.0}, at::kDouble), 0.5 * heat.square());
  return at::cat({image, tinted.round().to(at::kByte)}, 1);
}

}  // namespace lockstep
