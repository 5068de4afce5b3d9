#ifndef LOCKSTEP_MODELS_VISION_EXPORT_ONNX_CONVOLUTIONS_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_ONNX_CONVOLUTIONS_H_

#include <optional>
#include <string>

#include "models/onnx/onnx_layers.h"
#include "models/vision/export/onnx_int8.h"
#include "models/vision/image_size.h"

namespace lockstep {

inline constexpr char kOnnxInput[] = "pixel_values";

// Adds the layers of image models. `int8` is null for a model in float32.
class OnnxImageLayers : public OnnxLayers {
 public:
  OnnxImageLayers(OnnxGraph& graph, Value tensors, const OnnxInt8* int8)
      : OnnxLayers(graph, std::move(tensors), int8 != nullptr), convolutions_(int8) {}

 protected:
  struct Unit {
    std::string convolution, norm;
    int64_t stride = 1;
    int64_t groups = 1;
    std::optional<Activation> activation;
    Name residual;
    double epsilon = 1e-5;
    std::optional<Size>
        tensorflow_input;  // If it is set, the padding is TensorFlow's for that size.
  };

  // Adds a ConvUnit, whose norm is folded into its weights.
  Name Convolve(Name x, const Unit& unit);

  // Adds a convolution with a bias and no padding, whose stride is its kernel.
  Name Patches(const Name& x, const std::string& layer);

 private:
  // Marks a value as one that a runtime keeps in bytes.
  Name InBytes(const Name& x, ByteRange range);

  const OnnxInt8* convolutions_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_ONNX_CONVOLUTIONS_H_
