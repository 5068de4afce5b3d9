// Scores features without training anything: each validation image takes the class that its
// nearest training images vote for.

#ifndef LOCKSTEP_TRAINERS_VISION_EVAL_KNN_H_
#define LOCKSTEP_TRAINERS_VISION_EVAL_KNN_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "distributed/collectives.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/image_data.h"
#include "trainers/run/report/html.h"
#include "trainers/vision/eval/bad_images.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

// Some images of a source, and a row of features for each.
struct FeatureSet {
  const ImageSource& source;
  std::vector<int64_t> samples;
  at::Tensor features;
};

// For the report: a few of the queries, each beside the images of the bank that are nearest to it.
Html ShowNeighbours(const FeatureSet& queries, const FeatureSet& bank);

struct KnnOptions {
  int64_t neighbours = 200;
  double temperature = 0.1;  // A vote weighs exp(cosine / temperature). With 0, all weigh the same.
  // The bank takes this fraction from the start of each training class, and the queries theirs from
  // each validation class.
  double bank_fraction = 1;
  double query_fraction = 1;
  int64_t max_bank = 0;  // If not 0, a larger bank is cut to a fixed random choice of this size.
  std::vector<int64_t> other_neighbours;  // These counts are scored too, by top-1 and top-5.
};

struct KnnScore {
  int64_t count = 0;       // It is 0 if no query, or no image of the bank, can be read.
  double top1 = 0;         // In percent.
  int64_t unreadable = 0;  // Queries that are left out of the count.
  Html neighbours;         // On rank 0.
  std::vector<std::pair<double, double>>
      others;  // There is a top-1 and a top-5 for each other count.
};

// Returns the class of each query. Features are L2-normalised rows. A tie goes to the lowest class.
// If `best` is above 1, each query gets a row of so many classes.
at::Tensor PredictByKnn(const at::Tensor& bank, const at::Tensor& bank_labels, int64_t classes,
                        const at::Tensor& queries, const KnnOptions& options, int64_t best = 1);

// Returns the first `fraction` of each class, and at least one image of each.
std::vector<int64_t> FirstOfEachClass(const ImageSource& source, double fraction);

// The ranks share out the work, and each query counts once. Communicates.
KnnScore ScoreByKnn(const Embedder& embedder, const ImageData& data, const KnnOptions& options,
                    Collectives& collectives, BadImages& bad_images);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_KNN_H_
