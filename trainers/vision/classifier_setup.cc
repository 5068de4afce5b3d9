#include "trainers/vision/classifier_setup.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/format_version.h"
#include "models/io/value.h"
#include "trainers/data/image/datasets/subsets.h"
#include "trainers/data/tables/index_file.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/targets/label_scheme.h"
#include "trainers/targets/saved_task.h"
#include "trainers/targets/target.h"
#include "trainers/vision/eval/features.h"

namespace lockstep {
namespace {

void TakeIndexed(const DataRequest& request, const std::filesystem::path& index, ImageData& data) {
  const std::filesystem::path beside_data = request.path / "indexes" / index;
  std::error_code error;
  const bool is_beside = std::filesystem::exists(beside_data, error);
  if (!is_beside && !std::filesystem::exists(index, error)) {
    throw InputError("--trainindex is neither at ", beside_data.string(), " nor at ",
                     index.string());
  }
  data.train = std::make_shared<ImageSubset>(
      data.train, ReadIndexFile({is_beside ? beside_data : index, request.list.encoding},
                                data.train->size(), data.warnings));
}

void AdaptData(const DataRequest& request, const std::filesystem::path& index, ImageData& data) {
  const std::filesystem::path& root = request.path;
  if (data.train->classes().empty()) {
    throw InputError(root.string(),
                     " has no labels; put each class's images in a folder of its own, add a label "
                     "list, or give each sample of a shard a .cls file",
                     data.warnings.empty() ? "" : ". " + data.warnings[0]);
  }
  if (!index.empty()) TakeIndexed(request, index, data);
  const int64_t all = data.train->size();
  data.train = LabelledImages(data.train);
  if (data.train->size() == all) return;
  data.warnings.push_back(absl::StrCat(
      all - data.train->size(), " of the ", all,
      " training images have no label, or -1, and are left out; adapt learns from such images"));
}

// Returns the scheme of the run's labels, whose classes are the data's unless they are `known`.
LabelScheme SchemeOfRun(const ImageSetup& setup, const Checkpoint* resume,
                        const std::vector<std::string>& known) {
  LabelScheme scheme = setup.options.data.list.scheme;
  const std::vector<std::string>& labels = setup.data.train->classes();
  if (scheme.has_one_class_a_row()) {
    scheme.classes = labels;
  } else if (scheme.has_own_classes()) {
    // In an evaluation the scheme is the model's, whose outputs keep their order.
    const bool keeps_order =
        setup.context.run.evaluate && std::ranges::is_permutation(known, scheme.classes);
    if (!known.empty() && !keeps_order) scheme.classes = known;
    if (scheme.classes.empty()) scheme.classes = scheme.ClassesAmong(labels);
  }
  scheme.RequireUsableClasses();
  if (resume == nullptr) return scheme;
  resume->Use([&](const Snapshot& saved) {
    const LabelScheme then =
        SavedTask::In(saved.task).value_or(SavedTask{{TargetKind::kClasses}}).scheme;
    if (then.kind != scheme.kind) {
      throw InputError("it was trained ", NamesOf(then.kind).flag,
                       "; resume it that way, or start a new run");
    }
    scheme.thresholds = then.thresholds;
  });
  return scheme;
}

// Classes go by position only if the two sets of names have nothing to do with each other, as with
// ImageNet's words and its folders.
void RefuseRenamedClasses(const BackboneFile& weights, const std::vector<std::string>& classes) {
  const std::set<std::string> known(weights.classes.begin(), weights.classes.end());
  const auto is_known = [&](const std::string& name) { return known.contains(name); };
  const auto unknown = std::ranges::find_if_not(classes, is_known);
  const bool is_related =
      std::ranges::any_of(classes, is_known) || !Value(weights.task).Or(kTaskKey, {}).IsNone();
  if (unknown == classes.end() || known.empty() || !is_related ||
      std::ranges::all_of(classes, IsNumber))
    return;
  throw InputError("the data has the class ", Excerpt(*unknown), ", which is none of the model's, ",
                   ColumnList(weights.classes), "; rename or remove that class");
}

// Finds a faulty label now, and not when its batch comes.
void CheckLabels(const Target& target, const ImageSource& images) {
  std::vector<bool> checked(images.classes().size());
  for (int64_t i = 0; i < images.size(); ++i) {
    const int64_t label = images.label(i);
    if (checked[label]) continue;
    checked[label] = true;
    try {
      LabelFor(target, images, i);
    } catch (const InputError& error) {
      throw InputError("the image ", images.name(i), " has ", error.what());
    }
  }
}

void AddTarget(const LabelScheme& scheme, const Checkpoint* resume, ImageSetup& setup) {
  const ImageSource& train = *setup.data.train;
  Target& target = *(setup.target = MakeTarget(scheme));
  CheckLabels(target, train);
  if (setup.data.val) CheckLabels(target, *setup.data.val);
  try {
    if (setup.data.test) CheckLabels(target, *setup.data.test);
  } catch (const InputError& error) {
    setup.LeaveOutTestSet(error);
  }
  if (!setup.context.run.evaluate)
    target.Fit(train.size(), [&](int64_t i) { return LabelFor(target, train, i); });
  if (resume != nullptr)
    target.set_scale(
        resume->Use([](const Snapshot& saved) { return OutputScale::In(saved.task); }));
}

}  // namespace

ClassifierSetup OpenForClassifier(const TaskContext& context, const Checkpoint* resume,
                                  const ImageOptions& options, const MethodSpec& spec,
                                  ClassifierRequest request) {
  request.files.classes =
      resume != nullptr
          ? resume->Use([](const Snapshot& saved) { return StoredClassNames(saved.task); })
          : options.data.list.scheme.classes;
  request.files.adapt_data = std::bind_front(AdaptData, options.data, request.train_index);
  const auto setup = std::make_shared<ImageSetup>(context, resume, options, spec, request.files);

  const std::optional<BackboneFile>& weights = setup->resumed ? setup->resumed : setup->pretrained;
  const bool keeps_classifier = resume != nullptr || context.run.evaluate;
  const int64_t saved = weights && keeps_classifier ? weights->outputs() : 0;
  if (keeps_classifier && saved == 0) {
    throw InputError(weights ? weights->name + " holds" : "there is",
                     " no trained classifier; give a classifier's checkpoint to --resume, or a "
                     "backbone to --pretrained without --evaluate");
  }
  LabelScheme scheme = SchemeOfRun(*setup, resume, request.files.classes);
  const std::vector<std::string>& classes = setup->output_names = MakeTarget(scheme)->Outputs();
  const int64_t outputs = request.classes.value_or(keeps_classifier ? saved : std::ssize(classes));
  if (keeps_classifier && outputs != saved)
    throw InputError("--cls=", outputs, ", but the saved classifier has ", saved, " classes");
  if (outputs < std::ssize(classes))
    throw InputError("the classifier has ", outputs, " classes (--cls), but the data has ",
                     classes.size());
  if (weights) weights->RequireNorm(spec.norm == NormKind::kBatch);
  if (keeps_classifier && scheme.has_own_classes() && weights->classes != classes &&
      (saved > std::ssize(classes) || !weights->classes.empty())) {
    RefuseRenamedClasses(*weights, classes);
    setup->warnings.push_back(
        absl::StrCat("the classifier has ", outputs,
                     weights->classes.empty() ? " unnamed classes" : " classes of other names",
                     "; the data's ", classes.size(), " are taken to be its first"));
  }
  while (scheme.has_own_classes() && std::ssize(scheme.classes) < outputs)
    scheme.classes.push_back(std::to_string(scheme.classes.size()));
  AddTarget(scheme, resume, *setup);
  return {setup, outputs};
}

}  // namespace lockstep
