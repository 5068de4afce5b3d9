#include "trainers/text/nli_options.h"

#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"
#include "models/io/output.h"
#include "models/repository/repository.h"
#include "trainers/run/run_plan.h"

namespace lockstep {

namespace {

// The data is read before the model is opened, so this looks only at a local folder.
void AdoptSavedTask(NliOptions& options) {
  const std::filesystem::path config = std::filesystem::path(options.model) / "config.json";
  if (std::error_code absent; options.model.empty() || !std::filesystem::exists(config, absent) ||
                              !options.model_checkpoint_path.empty())
    return;
  const auto saved =
      WhileUsing(config.string(), [json = ReadJsonObject(config)] { return SavedTask::In(json); });
  if (saved) UseAsTrained(*saved, options);
}

}  // namespace

std::vector<std::filesystem::path> NliOptions::PredictionFiles() const {
  std::vector<std::filesystem::path> files = {output_prediction_path / kResultsFile};
  for (const Source& source : eval_data)
    files.push_back(output_prediction_path / (source.name + ".jsonl"));
  for (const Source& source : train_data) {
    if (val_fraction > 0)
      files.push_back(output_prediction_path / (HeldOutName(source.name) + ".jsonl"));
  }
  if (files.size() == 1)
    files.push_back(output_prediction_path / absl::StrCat(kDemoEvalName, ".jsonl"));
  return files;
}

void UseAsTrained(const SavedTask& saved, NliOptions& options) {
  auto& [columns, label_order, encoding, scheme, header, query_first, role] = options.format;
  query_first = saved.has_query_first();
  const std::string separator = scheme.separator;
  if (!options.task_was_given || (scheme.finds_classes() && scheme.kind == saved.scheme.kind))
    scheme = saved.scheme;
  if (!separator.empty()) scheme.separator = separator;
  if (!options.max_length_was_given)
    options.max_length = saved.inputs.Or("max_length", options.max_length).AsInt();

  if (columns.label.empty()) columns.label = saved.Column("label_column");
  if (!columns.premise.empty() || !columns.hypothesis.empty()) return;
  if (saved.has_single_text()) {
    columns.single_text = true;
    columns.premise = saved.Column("text_column");
  } else if (!columns.single_text) {
    columns.premise = saved.Column("premise_column");
    columns.hypothesis = saved.Column("hypothesis_column");
  }
}

NliOptions Checked(NliOptions options, RunOptions& run) {
  options.model = ModelOfRun(options.model);
  if (run.evaluate && run.resume.empty()) AdoptSavedTask(options);
  if (run.evaluate) options.train_data = options.test_data = {};
  if (options.format.columns.single_text && options.format.scheme.kind == TargetKind::kNli)
    throw InputError(
        "NLI needs a pair of texts, and --text_column names one; give --labels=auto, a list of "
        "--labels, "
        "--multi_label or --regression");
  if (!options.resume_path.empty()) {
    if (!options.model_checkpoint_path.empty() || !options.model_labels.empty())
      throw InputError(
          "--resume_path has a model and labels of its own; drop --model_checkpoint_path and "
          "--model_labels");
    options.model_checkpoint_path = options.resume_path / "model.pt";
    if (!std::filesystem::exists(options.model_checkpoint_path))
      throw InputError("--resume_path=", options.resume_path.string(),
                       " has no model.pt; name a folder under checkpoints/, or continue a run of "
                       "Lockstep with --resume");
  }
  if (!run.demo && (run.evaluate ? options.eval_data : options.train_data).empty()) {
    throw InputError(run.evaluate
                         ? "--evaluate needs --eval_data"
                         : "there is no --train_data; to only score or predict, add --evaluate");
  }
  const size_t count = run.demo ? 1 : options.train_data.size();
  if (options.train_weights.empty() || run.evaluate) options.train_weights.assign(count, 1);
  if (options.train_weights.size() != count) {
    throw InputError("--train_data has ", count, " sources, but --train_weights has ",
                     options.train_weights.size(), " weights");
  }
  if (std::ranges::any_of(options.train_weights,
                          [](double weight) { return weight <= 0 || weight > 1e4; })) {
    throw InputError("--train_weights must be above 0 and at most 10000");
  }
  std::set<std::string> names;
  for (const Source& source : options.eval_data) {
    if (!names.insert(source.name).second)
      throw InputError("--eval_data has two sets named ", source.name);
  }
  if (options.tuning.patience > 0 && options.eval_data.empty() && options.val_fraction == 0 &&
      !run.demo)
    throw InputError("--patience needs a validation set; give --eval_data or --val_fraction");
  for (const Source& source : options.train_data) {
    if (options.val_fraction > 0 && !names.insert(options.HeldOutName(source.name)).second)
      throw InputError("--val_fraction makes a set named ", options.HeldOutName(source.name),
                       ", and there is one already; rename that one");
  }
  if (const std::filesystem::path& folder = options.output_prediction_path; !folder.empty()) {
    RequireWritable(folder, "--output_prediction_path");
    std::vector<std::filesystem::path> inputs;
    for (const auto& sources : {options.train_data, options.eval_data})
      std::ranges::transform(sources, std::back_inserter(inputs), &Source::path);
    Output::Check(options.PredictionFiles(), options.overwrite, inputs);
  }
  if (options.global_iteration && options.resume_path.empty())
    run.warnings.emplace_back("--global_iteration has no effect without --resume_path");
  if (run.writes_nothing && !options.output_prediction_path.empty())
    run.warnings.emplace_back("--debug_mode writes nothing, not even to --output_prediction_path");
  return options;
}

void ApplyNodeFlags(const NodeFlags& flags, const Environment& environment, LaunchOptions& launch) {
  if (launch.world_size || launch.rank || launch.nproc_per_node) {
    throw InputError(
        "-n, -g and -nr replace --world_size, --nproc_per_node and --rank; use one set");
  }
  if (flags.node_rank >= flags.nodes) {
    throw InputError("--node_rank=", flags.node_rank,
                     " needs a --num_nodes above it; nodes count from 0");
  }
  launch.multiprocessing_distributed = true;
  launch.world_size = flags.nodes;
  launch.rank = flags.node_rank;
  launch.nproc_per_node = flags.ranks_per_node;
  if (flags.nodes == 1 || !launch.dist_url.empty()) return;

  const auto variable = [&](const char* name) { return std::string(Variable(environment, name)); };
  Endpoint endpoint{.host = variable("MASTER_ADDR")};
  if (endpoint.host.empty())
    throw InputError("several nodes need MASTER_ADDR, the address of node 0");
  if (!absl::SimpleAtoi(variable("MASTER_PORT"), &endpoint.port) || endpoint.port < 1 ||
      endpoint.port > 65535) {
    endpoint.port = kDefaultPort;
    launch.warnings.push_back(absl::StrCat("MASTER_PORT is '", variable("MASTER_PORT"),
                                           "', which is no port, so ", kDefaultPort, " is used"));
  }
  launch.dist_url = endpoint.ToString();
}

}  // namespace lockstep
