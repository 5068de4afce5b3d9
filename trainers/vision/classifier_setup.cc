#include "trainers/vision/classifier_setup.h"

#include <torch/types.h>

#include "absl/strings/escaping.h"
#include "distributed/base/input_error.h"
#include "trainers/data/tables/index_file.h"
#include "trainers/vision/eval/class_scores.h"

namespace lockstep {
namespace {

void AdaptData(const DataRequest& request, const std::filesystem::path& index, ImageData& data) {
  const std::filesystem::path& root = request.path;
  if (data.train->classes().empty()) {
    throw InputError(root.string(),
                     " has no labels; put each class's images in a folder of its own, add a label "
                     "list, or give each sample of a shard a .cls file",
                     data.warnings.empty() ? "" : ". " + data.warnings[0]);
  }
  if (index.empty()) return;
  const std::filesystem::path beside_data = root / "indexes" / index;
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

std::vector<std::string> SavedClasses(const Snapshot& snapshot) {
  std::vector<std::string> classes;
  const Value names = snapshot.task.Or("classes", Value::List());
  for (const Value& name : names.AsList()) {
    if (!absl::CUnescape(name.AsString(), &classes.emplace_back()))
      throw InputError("it is damaged");
  }
  return classes;
}

}  // namespace

ClassifierSetup OpenForClassifier(const TaskContext& context, const Checkpoint* resume,
                                  const ImageOptions& options, const MethodSpec& spec,
                                  ClassifierRequest request) {
  if (resume != nullptr) request.files.classes = resume->Use(SavedClasses);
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
  const std::vector<std::string>& classes = setup->data.train->classes();
  const int64_t outputs = request.classes.value_or(keeps_classifier ? saved : std::ssize(classes));
  if (keeps_classifier && outputs != saved)
    throw InputError("--cls=", outputs, ", but the saved classifier has ", saved, " classes");
  if (outputs < std::ssize(classes))
    throw InputError("the classifier has ", outputs, " classes (--cls), but the data has ",
                     classes.size());
  if (weights) weights->RequireNorm(spec.norm == NormKind::kBatch);
  if (keeps_classifier && weights->classes != classes &&
      (saved > std::ssize(classes) || !weights->classes.empty())) {
    setup->warnings.push_back(
        absl::StrCat("the classifier has ", outputs,
                     weights->classes.empty() ? " unnamed classes" : " classes of other names",
                     "; the data's ", classes.size(), " are taken to be its first"));
  }
  return {setup, outputs};
}

Value::List StoredClassNames(const std::vector<std::string>& names) {
  Value::List stored;
  for (const std::string& name : names) stored.emplace_back(absl::CEscape(name));
  return stored;
}

ValidationFeatures::ValidationFeatures(ImageSetup& setup, Backbone& backbone)
    : samples(SamplesIn(setup.group.ShareOf(setup.data.val->size()))) {
  const ImageSource& val = *setup.data.val;
  std::vector<BadImage> found;
  features = setup.MakeEmbedder(backbone).Embed(val, samples, found);
  const std::set<int64_t> bad = setup.bad_images.Share(found);
  unreadable = std::ssize(bad);
  if (unreadable == val.size()) throw InputError("no validation image can be read");
  DropBad(bad, samples, features);
  labels = LabelsOf(val, samples, features.device());
}

Html ValidationFeatures::ShowClasses(const ImageSetup& setup, const at::Tensor& logits) const {
  const ImageSource& val = *setup.data.val;
  const auto [probabilities, predicted] = logits.cpu().to(at::kDouble).softmax(1).max(1);
  std::vector<Prediction> mine;
  for (size_t i = 0; i < samples.size(); ++i) {
    mine.push_back({samples[i], val.label(samples[i]), predicted.const_data_ptr<int64_t>()[i],
                    probabilities.const_data_ptr<double>()[i]});
  }
  ClassScores scores(val.classes());
  for (const std::string& bytes : setup.group.AllGatherText(
           {reinterpret_cast<const char*>(mine.data()), mine.size() * sizeof(Prediction)})) {
    std::vector<Prediction> some(bytes.size() / sizeof(Prediction));
    bytes.copy(reinterpret_cast<char*>(some.data()), bytes.size());
    for (const Prediction& prediction : some) scores.Add(prediction);
  }
  return setup.group.rank() == 0 ? scores.Show(val) : Html();
}

}  // namespace lockstep
