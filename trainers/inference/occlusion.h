#ifndef LOCKSTEP_TRAINERS_INFERENCE_OCCLUSION_H_
#define LOCKSTEP_TRAINERS_INFERENCE_OCCLUSION_H_

#include <ATen/ATen.h>

#include <array>
#include <cstdint>
#include <functional>

#include "trainers/targets/target.h"

namespace lockstep {

// Returns how much the answer for an image rests on each part of it, as a grid from 0 to 1. Each
// window of a quarter of the sides is covered with `fill` in turn, and a cell has the mean fall in
// the answer's score over the windows that cover it (Zeiler and Fergus, 2014). This needs nothing
// of a network but its outputs, so it serves every family.
//
// `image` is bytes [height, width, 3]. `model` maps a batch of those to outputs on the CPU.
at::Tensor OcclusionMap(const std::function<at::Tensor(const at::Tensor&)>& model,
                        const Target& target, const at::Tensor& image,
                        const std::array<uint8_t, 3>& fill);

// Returns the image, as bytes again, beside a copy that is dark where the map is low and red where
// it is high.
at::Tensor DrawHeatMap(const at::Tensor& image, const at::Tensor& map);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_OCCLUSION_H_
