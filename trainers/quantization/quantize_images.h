#ifndef LOCKSTEP_TRAINERS_QUANTIZATION_QUANTIZE_IMAGES_H_
#define LOCKSTEP_TRAINERS_QUANTIZATION_QUANTIZE_IMAGES_H_

#include "models/vision/backbone_file.h"
#include "models/vision/export/onnx_int8.h"
#include "trainers/data/image/data_request.h"

namespace lockstep {

// Runs the model over the images in float32, and then as its ONNX file in int8 computes. It logs
// both scores if they have labels, and how many answers change. With `calibrates`, the first pass
// also finds the ranges of the result. Throws InputError.
OnnxInt8 QuantizeOnImages(const BackboneFile& file, const Architecture& architecture,
                          DataRequest request, bool calibrates);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_QUANTIZATION_QUANTIZE_IMAGES_H_
