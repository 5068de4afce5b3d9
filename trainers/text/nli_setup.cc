#include "trainers/text/nli_setup.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "distributed/base/activity.h"
#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/text/families/families.h"
#include "trainers/data/fingerprint.h"
#include "trainers/text/nli_demo.h"
#include "trainers/text/script_checkpoint.h"

namespace lockstep {
namespace {

std::vector<PairSet> ReadSets(const std::vector<Source>& sources, const PairFormat& format,
                              bool needs_labels) {
  std::vector<PairSet> sets;
  for (const Source& source : sources) {
    PairSet& set = sets.emplace_back(ReadPairs(source.path, format));
    set.name = source.name;
    const bool labelled =
        std::ranges::any_of(set.rows, [](const Pair& row) { return row.label != Label::kNone; });
    if (!labelled && needs_labels) {
      throw InputError("no row of ", source.path.string(),
                       " has a gold label; name their column with --label_column");
    }
  }
  return sets;
}

// A column that is named need not be in every file, but one that is in none is a mistake.
void RequireNamedColumns(const NliSetup& setup) {
  const auto& [premise, hypothesis, label, id] = setup.options.format.columns;
  for (const std::string& name : {premise, hypothesis, label, id}) {
    const auto has_it = [&](const PairSet& set) { return set.columns.contains(PlainName(name)); };
    if (name.find_first_not_of("0123456789") == std::string::npos) continue;
    if (std::ranges::none_of(setup.train, has_it) && std::ranges::none_of(setup.eval, has_it)) {
      throw InputError("no data file has a column named ", name);
    }
  }
}

void WarnOfData(NliSetup& setup) {
  bool uses_order = false;
  for (const std::vector<PairSet>* sets : {&setup.train, &setup.eval}) {
    for (const PairSet& set : *sets) {
      uses_order |= set.uses_label_order;
      for (const std::string& warning : set.warnings)
        setup.warnings.push_back(set.path + " " + warning);
    }
  }
  if (!setup.options.format.label_order.empty() && !uses_order) {
    setup.warnings.emplace_back(
        "--label_order has no effect: every set names its labels, or has more than it lists");
  }
}

NliHead ChooseHead(const TaskContext& context, const Checkpoint* resume, NliSetup& setup) {
  if (resume != nullptr) {
    return NliHead(resume->Use([](const Snapshot& saved) {
      if (saved.task.IsNone())
        throw InputError("it has no '", kRunStateKey,
                         "', so nli did not write it; to start from its weights, use "
                         "--model_checkpoint_path instead of --resume");
      return saved.task.At("classes").AsInt() == 2;
    }));
  }
  if (!setup.options.model_labels.empty()) return NliHead(setup.options.model_labels);
  const Value tensors = setup.model.tensors;
  const Value* const biases = tensors.Find(setup.config.classifier + ".bias");
  const bool has_classifier = biases != nullptr;
  if (!setup.options.model_checkpoint_path.empty()) {
    if (!has_classifier)
      throw InputError(setup.WeightsName(), " lacks the tensor ", setup.config.classifier,
                       ".bias; is it of another --model_class_name?");
    const NliHead usual(biases->AsTensor().sizes() == std::vector<int64_t>{2});
    if (setup.model.has_script_classes) return NliHead(usual.classes);
    const auto named = LabelSet(setup.model.LabelNames());
    if (named && named->size() == usual.classes.size()) return NliHead(*named);
    setup.warnings.push_back(absl::StrCat("the classes of ", setup.WeightsName(),
                                          " are assumed to be ", absl::StrJoin(usual.Names(), ", "),
                                          "; give another order with --model_labels"));
    return NliHead(usual.classes);
  }
  const std::vector<std::string> names = setup.model.LabelNames();
  const auto labels = has_classifier ? LabelSet(names) : std::nullopt;
  const bool two_way = std::ranges::all_of(setup.train, &PairSet::two_way);
  if (labels && (labels->size() == 3 || two_way)) return NliHead(*labels);

  const std::string classes =
      absl::StrCat("the classes of ", setup.model.name, " are [", absl::StrJoin(names, ", "), "]");
  const char* const fix =
      "; if they are NLI labels, give their order with --model_labels, such as c,n,e";
  if (context.run.evaluate && !context.run.demo) {
    throw InputError(has_classifier
                         ? classes + fix
                         : setup.WeightsName() + " has no classifier; fine-tune it first");
  }
  if (has_classifier)
    setup.warnings.push_back(classes + ", so the classifier starts afresh" + (labels ? "" : fix));
  return NliHead(two_way);
}

// One rank of each node asks the hub, and the others take what it has fetched.
ModelFolder OpenModelOnEachNode(const NliOptions& options, const Rank& rank) {
  const Activity activity("opening the model");
  std::optional<ModelFolder> model;
  if (rank.topology.local_rank == 0) model = OpenModel(options);
  rank.group.Barrier();
  return model ? std::move(*model) : OpenModel(options, /*fetched=*/true);
}

std::string FingerprintOf(const std::vector<PairSet>& sets) {
  Fingerprinter fingerprint;
  for (const PairSet& set : sets) {
    for (const Pair& row : set.rows)
      fingerprint.Add(absl::StrCat(row.premise(), "/", row.hypothesis(), "/", row.label, "/"));
  }
  return fingerprint.Text();
}

}  // namespace

ModelFolder OpenModel(const NliOptions& options, bool fetched) {
  if (options.model.empty())
    throw InputError("no model is named; give --model_class_name or --model");
  HubOptions hub = HubOptions::FromEnvironment(CurrentEnvironment());
  hub.offline |= fetched;
  if (!options.download_only)
    hub.advice = "fill the cache with --download_only where the hub can be reached";
  ModelFiles files(options.model, hub);
  ModelFolder model = ModelFolder::Open(files, options.model_checkpoint_path.empty());
  if (!options.baseline.empty()) model.TurnIntoBaseline(options.baseline);
  if (!options.model_checkpoint_path.empty())
    UseScriptWeights(options.model_checkpoint_path, model);
  return model;
}

NliSetup::NliSetup(const TaskContext& context, const Checkpoint* resume, NliOptions nli_options)
    : options(std::move(nli_options)),
      train(context.run.demo ? std::vector{DemoPairs("demo_train", 1500)}
                             : ReadSets(options.train_data, options.format, true)),
      eval(context.run.demo ? std::vector{DemoPairs("demo_dev", 300)}
                            : ReadSets(options.eval_data, options.format, false)),
      model(context.run.demo ? DemoModel() : OpenModelOnEachNode(options, context.rank)),
      config(ReadTextConfig(model.config)),
      tokenizer(WhileUsing("the tokenizer of " + model.name,
                           [&] { return Tokenizer(model.tokenizer, model.tokenizer_settings); })),
      head(ChooseHead(context, resume, *this)),
      fingerprint(FingerprintOf(train)),
      eval_fingerprint(FingerprintOf(eval)),
      global_batch_size(context.run.global_batch_size.value_or(
          context.rank.group.size() * options.per_gpu_train_batch_size *
          options.gradient_accumulation_steps)) {
  if (options.max_length > config.max_tokens() ||
      options.max_length < tokenizer.special_tokens() + 2) {
    throw InputError("--max_length=", options.max_length, " is out of range; for ", model.name,
                     " it must be from ", tokenizer.special_tokens() + 2, " to ",
                     config.max_tokens());
  }
  RequireNamedColumns(*this);
  WarnOfData(*this);
  if (config.end_token &&
      tokenizer.EncodePair("", "", options.max_length).back().id != *config.end_token)
    throw InputError("the tokenizer of ", model.name,
                     " does not end a pair with the model's eos_token_id");
  if (config.model_type == kResidualLstm && !options.learning_rate.given)
    options.learning_rate.value = 1e-3;  // ANLI's training.py takes Adam's default.
  if (options.gradient_checkpointing && config.is_baseline())
    warnings.emplace_back("--gradient_checkpointing has no effect on a baseline");
  if (options.dropout) config.SetDropout(*options.dropout);
  Fingerprinter description;
  description.Add(ToJson(model.config) + ToJson(model.tokenizer));
  context.rank.group.RequireAgreement(
      {{"the fingerprint of --train_data", fingerprint},
       {"the fingerprint of --eval_data", eval_fingerprint},
       {"the fingerprint of the model's config and tokenizer", description.Text()}});
  if (resume == nullptr || context.run.evaluate) return;

  const int64_t asked = global_batch_size;
  const bool same_rows = resume->Use([&](const Snapshot& saved) {
    global_batch_size = std::max<int64_t>(1, saved.task.At("global_batch_size").AsInt());
    return saved.task.At("data_fingerprint").AsString() == fingerprint;
  });
  if (asked != global_batch_size && (options.batch_was_given || context.run.global_batch_size)) {
    warnings.push_back(absl::StrCat("the run keeps its global batch of ", global_batch_size,
                                    ", though the flags give ", asked));
  }
  if (same_rows) return;
  if (context.run.demo)
    throw InputError(
        "no data is named, and the checkpoint is not from the demo; is a shell variable unset?");
  warnings.emplace_back("the training rows are not those that the checkpoint was made with");
}

}  // namespace lockstep
