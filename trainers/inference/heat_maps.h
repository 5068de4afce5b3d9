#ifndef LOCKSTEP_TRAINERS_INFERENCE_HEAT_MAPS_H_
#define LOCKSTEP_TRAINERS_INFERENCE_HEAT_MAPS_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "models/layers/heads.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/targets/target.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

// Writes a picture for each image that shows where a classifier looked.
class HeatMaps {
 public:
  // A picture is named for its row among `paths`, counted from 1, and its image. Throws InputError
  // if one would replace a file of the user's. What it refers to must outlive it.
  HeatMaps(const std::filesystem::path& folder, bool overwrite,
           const std::vector<std::string>& paths, const Embedder& embedder, Head& head,
           const Target& target);

  // The image must be readable.
  void Write(int64_t row, const ImageSource& images, int64_t sample) const;

 private:
  std::vector<std::filesystem::path> files_;
  bool overwrite_;
  const Embedder& embedder_;
  Head& head_;
  const Target& target_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_HEAT_MAPS_H_
