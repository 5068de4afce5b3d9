#ifndef LOCKSTEP_TRAINERS_VISION_EVAL_CLASS_SCORES_H_
#define LOCKSTEP_TRAINERS_VISION_EVAL_CLASS_SCORES_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trainers/data/image/datasets/image_source.h"
#include "trainers/run/report/html.h"

namespace lockstep {

// Returns a small picture of an image, over a caption. `kind` is its class in the report's style.
Html Thumbnail(const ImageSource& source, int64_t sample, const std::string& caption,
               const char* kind);

struct Prediction {
  int64_t sample;
  int64_t label;
  int64_t predicted;
  double probability;
};

// Counts how each class fares. Its memory does not grow with the number of images.
class ClassScores {
 public:
  explicit ClassScores(std::vector<std::string> classes) : classes_(std::move(classes)) {}

  void Add(const Prediction& prediction);

  // Returns the accuracy, and the classes with the lowest recall, as lines for the terminal.
  std::vector<std::string> Lines() const;

  // Shows each class's precision and recall, the confusion matrix, and the most confident mistakes.
  // With many classes it shows the worst, and the commonest confusions.
  Html Show(const ImageSource& source) const;

 private:
  struct Counts {
    double recall() const { return 100.0 * right / labelled; }

    int64_t labelled = 0;
    int64_t predicted = 0;
    int64_t right = 0;
  };

  std::string NameOf(int64_t label) const;
  std::vector<int64_t> WorstFirst() const;
  Html Confusion() const;

  std::vector<std::string> classes_;
  std::map<int64_t, Counts> counts_;
  std::map<std::pair<int64_t, int64_t>, int64_t> confusion_;  // By label and prediction.
  std::multimap<double, Prediction, std::greater<>> mistakes_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_EVAL_CLASS_SCORES_H_
