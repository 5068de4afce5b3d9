#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_IMAGES_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_IMAGES_H_

#include <cstdint>

#include "trainers/data/image/data_request.h"
#include "trainers/retrieval/search_result.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {

// Finds each query's `count` nearest images, by the cosine of their features. An image does not
// find itself. If both sets have classes, the right answers are the images of a query's class.
// Throws InputError.
SearchResult SearchImages(const Embedder& embedder, const DataRequest& corpus,
                          const DataRequest& queries, int64_t count);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_SEARCH_IMAGES_H_
