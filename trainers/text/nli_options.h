#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_OPTIONS_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_OPTIONS_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "distributed/launch_plan.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/sources.h"
#include "trainers/recipes/text_recipe.h"
#include "trainers/recipes/tuning.h"
#include "trainers/run/run_options.h"
#include "trainers/targets/saved_task.h"

namespace lockstep {

inline constexpr char kDemoEvalName[] = "demo_dev";

// A folder of predictions has this file beside one for each set.
inline constexpr char kResultsFile[] = "results_dict.json";

// The flags of the same names say what each means.
struct NliOptions {
  // Returns the name of the set that --val_fraction takes from a training set.
  std::string HeldOutName(const std::string& name) const {
    return train_data.size() == 1 ? "val" : name + "_val";
  }

  std::optional<int64_t> GivenMaxLength() const {
    return max_length_was_given ? std::optional(max_length) : std::nullopt;
  }

  // Returns the files that go into --output_prediction_path.
  std::vector<std::filesystem::path> PredictionFiles() const;

  std::string model;
  std::string baseline;  // If set, `model` gives only its tokenizer and word embeddings.
  std::filesystem::path model_checkpoint_path;
  std::filesystem::path resume_path;
  std::optional<int64_t> global_iteration;
  bool download_only = false;
  std::string build;  // Another build of the program may read or tokenize otherwise.
  std::vector<Label> model_labels;
  std::optional<double> dropout;
  int64_t max_length = 160;
  bool max_length_was_given = false;
  std::vector<Source> train_data;
  std::vector<double> train_weights;
  std::vector<Source> eval_data;
  std::vector<Source> test_data;
  PairFormat format;
  // The user set --labels, --label_map, --multi_label, --regression or --model_labels.
  bool task_was_given = false;
  ColumnNames named_columns;  // The user gave these. The others in `format` are a saved model's.
  double val_fraction = 0;
  int64_t split_seed = 0;
  TextChoices choices;
  TuningChoices tuning;
  std::optional<bool> mean_pooling;
  int64_t sampler_seed = -1;
  int64_t per_gpu_train_batch_size = 16;
  int gradient_accumulation_steps = 1;
  bool batch_was_given = false;  // The user set one of those two.
  bool gradient_checkpointing = false;
  int64_t per_gpu_eval_batch_size = 64;
  double max_grad_norm = 1;
  double weight_decay = 0;
  double adam_epsilon = 1e-8;
  int64_t eval_frequency = 1000;
  bool save_prediction = false;
  std::filesystem::path output_prediction_path;
  bool overwrite = false;
};

// Fills in the task, the columns and the length where no flag has set them.
void UseAsTrained(const SavedTask& saved, NliOptions& options);

// Throws InputError if the options contradict each other, and adds warnings to `run`.
NliOptions Checked(NliOptions options, RunOptions& run);

// The ANLI scripts' -n, -g and -nr.
struct NodeFlags {
  int nodes = 1;
  int ranks_per_node = 1;
  int node_rank = 0;
};

// Has `launch` start this node's ranks. Several nodes meet at MASTER_ADDR and MASTER_PORT, unless
// there is a dist_url. Throws InputError.
void ApplyNodeFlags(const NodeFlags& flags, const Environment& environment, LaunchOptions& launch);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_OPTIONS_H_
