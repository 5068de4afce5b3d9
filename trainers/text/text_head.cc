#include "trainers/text/text_head.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "models/text/families/families.h"

namespace lockstep {
namespace {

// Returns NLI's labels for the model's classes, which may be in the words that it was saved with.
std::optional<std::vector<Label>> NliLabelsOf(const ModelFolder& model, LabelScheme scheme) {
  if (const auto saved = SavedTaskOf(model); saved && saved->scheme.kind == TargetKind::kNli) {
    scheme = saved->scheme;
  } else if (const auto labels = LabelSet(model.LabelNames())) {
    return labels;
  }
  std::vector<std::string> names;
  for (const std::string& name : model.LabelNames())
    names.push_back(NameOf(scheme.Named(name).value_or(Label::kNone)));
  return LabelSet(names);
}

TextHead NliHeadOfCheckpoint(const NliOptions& options, const ModelFolder& model,
                             std::vector<std::string>& warnings) {
  const LabelScheme& scheme = options.format.scheme;
  if (OutputsOf(model) == 0) {
    throw InputError(options.model_checkpoint_path.string(), " lacks the tensor ",
                     ReadTextConfig(model.config).classifier,
                     ".bias; is it of another --model_class_name?");
  }
  const TextHead usual = TextHead::Nli(OutputsOf(model) == 2);
  if (!model.has_script_classes) {
    const auto named = NliLabelsOf(model, scheme);
    if (named && named->size() == usual.classes.size()) return TextHead::Nli(*named, scheme.words);
    warnings.push_back(absl::StrCat("the classes of ", options.model_checkpoint_path.string(),
                                    " are assumed to be ", absl::StrJoin(usual.Names(), ", "),
                                    "; give another order with --model_labels"));
  }
  return TextHead::Nli(usual.classes, scheme.words);
}

std::optional<TextHead> KeptNliHead(const NliOptions& options, const ModelFolder& model,
                                    bool may_be_two_way) {
  const auto labels = NliLabelsOf(model, options.format.scheme);
  if (!labels || (labels->size() == 2 && !may_be_two_way)) return std::nullopt;
  return TextHead::Nli(*labels, options.format.scheme.words);
}

// A list of classes that the user gave sets their order. Those that were found in the data may be
// fewer than the model's. Classes that the model only numbers take the names given, unless it is to
// be trained.
std::optional<TextHead> KeptOwnHead(const NliOptions& options, const ModelFolder& model,
                                    const std::optional<TrainingLabels>& training) {
  const int64_t outputs = OutputsOf(model);
  TextHead head{options.format.scheme};
  if (!head.scheme.has_own_classes()) {
    head.model_classes = {0};
    return outputs == 1 ? std::optional(head) : std::nullopt;
  }
  std::vector<std::string> names = model.LabelNames();
  if (model.has_script_classes || std::ssize(names) != outputs) {
    names.clear();
    while (std::ssize(names) < outputs) names.push_back(absl::StrCat("LABEL_", names.size()));
  }
  std::vector<std::string>& classes = head.scheme.classes;
  if (classes.empty()) {
    const auto is_known = [&](const std::string& name) {
      return std::ranges::count(names, name) > 0;
    };
    if ((outputs == 1 && head.scheme.kind == TargetKind::kClasses) ||
        (training && !std::ranges::all_of(training->classes, is_known)))
      return std::nullopt;
    classes = names;
  } else if (names[0] == "LABEL_0" && (!training || model.has_script_classes) &&
             std::ssize(classes) == outputs) {
    names = classes;
  }
  if (!std::ranges::is_permutation(classes, names)) return std::nullopt;
  for (const std::string& name : classes) {
    const auto found = std::ranges::find(names, name);
    head.model_classes.push_back(found - names.begin());
    found->assign(1, '\0');  // Two classes of a hub model may share a name.
  }
  const std::vector<double> thresholds = SavedTaskOf(model).value_or(SavedTask()).scheme.thresholds;
  head.scheme.thresholds.clear();
  if (training || std::ssize(thresholds) != outputs) return head;
  for (const int64_t number : head.model_classes)
    head.scheme.thresholds.push_back(thresholds[number]);
  return head;
}

}  // namespace

int64_t OutputsOf(const ModelFolder& model) {
  if (!model.OtherTask().empty()) return 0;
  const Value tensors = model.tensors;
  const Value* const biases = tensors.Find(ReadTextConfig(model.config).classifier + ".bias");
  return biases == nullptr ? 0 : biases->AsTensor().count();
}

TextHead TextHead::Nli(bool two_way, LabelScheme::Words words) {
  return {{.words = std::move(words)},
          two_way ? std::vector{Label::kEntailment, Label::kNotEntailment}
                  : std::vector{Label::kEntailment, Label::kNeutral, Label::kContradiction}};
}

TextHead TextHead::Nli(const std::vector<Label>& labels, LabelScheme::Words words) {
  TextHead head = Nli(labels.size() == 2, std::move(words));
  for (const Label label : head.classes)
    head.model_classes.push_back(std::ranges::find(labels, label) - labels.begin());
  return head;
}

std::shared_ptr<Target> TextHead::MakeTarget(bool two_way) const {
  return classes.empty() ? lockstep::MakeTarget(scheme) : MakeNli(scheme, classes, two_way);
}

TextHead ChooseHead(const NliOptions& options, const ModelFolder& model,
                    const std::optional<TrainingLabels>& training,
                    std::vector<std::string>& warnings) {
  const LabelScheme& scheme = options.format.scheme;
  const bool is_nli = scheme.kind == TargetKind::kNli;
  if (const std::string task = model.OtherTask();
      !task.empty() && (!training || !options.model_labels.empty())) {
    throw InputError(
        model.name, " has a head for ", task,
        ", and only whole texts are classified; use it in transformers, or fine-tune it first");
  }
  if (is_nli && !options.model_labels.empty())
    return TextHead::Nli(options.model_labels, scheme.words);
  if (is_nli && !options.model_checkpoint_path.empty())
    return NliHeadOfCheckpoint(options, model, warnings);

  if (OutputsOf(model) > 0) {
    const auto kept = is_nli ? KeptNliHead(options, model, !training || training->two_way)
                             : KeptOwnHead(options, model, training);
    if (kept) return *kept;
    const std::string classes = absl::StrCat("the classes of ", model.name, " are [",
                                             absl::StrJoin(model.LabelNames(), ", "), "]");
    const std::string order =
        "; if they are NLI labels, give their order with --model_labels, such as c,n,e";
    if (!training) {
      throw InputError(classes, is_nli ? order + "; if not, use --labels=auto or --regression"
                                : scheme.has_own_classes()
                                    ? "; drop --labels or list those, or fine-tune it first"
                                    : ", and --regression needs one output; fine-tune it first");
    }
    warnings.push_back(classes + ", so the classifier starts afresh" +
                       (is_nli && !NliLabelsOf(model, scheme) ? order : ""));
  } else if (!training) {
    throw InputError(model.name, " has no classifier; fine-tune it first");
  }
  if (is_nli) return TextHead::Nli(training->two_way, scheme.words);
  TextHead head{scheme};
  if (scheme.finds_classes()) head.scheme.classes = training->classes;
  return head;
}

TargetKind KindOf(const ModelFolder& model) {
  const TargetKind kind = WhileUsing(model.name, [&] {
    return SchemeOfOutputs(model.config.Or("problem_type", "").AsString(), OutputsOf(model)).kind;
  });
  const bool is_nli = model.has_script_classes || NliLabelsOf(model, {});
  return kind == TargetKind::kClasses && is_nli ? TargetKind::kNli : kind;
}

SavedTask TaskOf(const Target& target, const NliOptions& options) {
  const ColumnNames& columns = options.format.columns;
  Value::Dict inputs = {{columns.single_text ? "text_column" : "premise_column", columns.premise},
                        {"hypothesis_column", columns.hypothesis},
                        {"label_column", columns.label},
                        {"max_length", options.max_length}};
  if (target.scheme().kind != TargetKind::kNli)
    inputs.emplace_back("query_first", options.format.query_first);
  return {target.scheme(), inputs};
}

Value::Dict ConfigEntries(const Target& target, const NliOptions& options) {
  Value::Dict entries = TaskOf(target, options).Entries();
  if (target.scheme().words.empty()) return entries;
  // transformers' zero-shot pipeline looks for entailment by this name.
  Value numbers = Value::Dict{{"entailment", 0}};
  for (int64_t number = 0; const std::string& name : target.Outputs()) numbers.Set(name, number++);
  entries.emplace_back("label2id", numbers);
  return entries;
}

}  // namespace lockstep
