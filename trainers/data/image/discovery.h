// Lists the training and validation images that a request names.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DISCOVERY_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DISCOVERY_H_

#include "trainers/data/image/data_request.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Throws InputError.
Listing ListImageData(const DataRequest& request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DISCOVERY_H_
