#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_PREDICTION_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_PREDICTION_H_

#include <c10/core/Device.h>

#include "trainers/run/run_options.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/predict/predict_options.h"

namespace lockstep {

// Answers the rows of a file or a pipe, or the one on the command line, in memory that does not
// grow with their number. A file is checked to its end before any row is answered. Throws
// InputError.
void Predict(NliOptions nli, const PredictOptions& options, const RunOptions& run,
             c10::Device device);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_PREDICTION_H_
