#include "models/vision/efficientnet.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>

#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/layers/dense.h"
#include "models/layers/residual.h"
#include "models/ops/pooling.h"
#include "models/vision/backbone.h"
#include "models/vision/config_checks.h"
#include "models/vision/families.h"

namespace lockstep {
namespace {

// A run of blocks, of which only the first has the stride.
struct Run {
  int stage;
  int64_t blocks, kernel, stride;
  double expansion;
  int64_t out;
  bool has_gate = true;
  bool has_relu = false;
};

struct Design {
  std::string name;
  int64_t stem;
  std::vector<Run> runs;
  int64_t last;
  int64_t head = 0;  // Only MobileNetV3 has it.
};

const std::vector<Design>& Designs() {
  // clang-format off: the runs are grouped by their stages.
  static const std::vector<Design> kAll = {
      {"efficientnet", 32,
       {{0, 1, 3, 1, 1, 16}, {1, 2, 3, 2, 6, 24}, {2, 2, 5, 2, 6, 40}, {3, 3, 3, 2, 6, 80},
        {4, 3, 5, 1, 6, 112}, {5, 4, 5, 2, 6, 192}, {6, 1, 3, 1, 6, 320}},
       1280},
      {"mobilenetv3_small", 16,
       {{0, 1, 3, 2, 1, 16, true, true},
        {1, 1, 3, 2, 4.5, 24, false, true}, {1, 1, 3, 1, 3.67, 24, false, true},
        {2, 1, 5, 2, 4, 40}, {2, 2, 5, 1, 6, 40},
        {3, 2, 5, 1, 3, 48},
        {4, 3, 5, 2, 6, 96}},
       576, 1024},
      {"mobilenetv3_large", 16,
       {{0, 1, 3, 1, 1, 16, false, true},
        {1, 1, 3, 2, 4, 24, false, true}, {1, 1, 3, 1, 3, 24, false, true},
        {2, 3, 5, 2, 3, 40, true, true},
        {3, 1, 3, 2, 6, 80, false}, {3, 1, 3, 1, 2.5, 80, false}, {3, 2, 3, 1, 2.3, 80, false},
        {4, 2, 3, 1, 6, 112},
        {5, 3, 5, 2, 6, 160}},
       960, 1280}};
  // clang-format on
  return kAll;
}

// Rounds to the nearest multiple of 8, or to the next if that would lose more than a tenth.
int64_t RoundChannels(double channels) {
  const int64_t nearest = std::max<int64_t>(8, static_cast<int64_t>(channels + 4) / 8 * 8);
  return nearest < 0.9 * channels ? nearest + 8 : nearest;
}

class EfficientNet final : public Backbone {
 public:
  EfficientNet(const Architecture& architecture, NormOptions norm)
      : Backbone(architecture), plan_(architecture.settings), kernels_(norm.kernels) {
    norm.epsilon = plan_.norm_epsilon();
    const auto unit = [&](const EfficientNetPlan::Unit& planned) {
      return ConvUnit(Submodule(*this, planned.parent), planned.convolution, planned.norm,
                      planned.shape, norm);
    };
    stem_ = unit(plan_.stem);
    for (const EfficientNetPlan::Block& planned : plan_.blocks) {
      Block& block = blocks_.emplace_back(planned);
      for (const EfficientNetPlan::Unit& each : planned.units) {
        if (&each == &planned.units.back() && planned.gate > 0) {
          block.reduce = Pointwise(planned.path + "se.conv_reduce", each.shape.in, planned.gate);
          block.expand = Pointwise(planned.path + "se.conv_expand", planned.gate, each.shape.in);
        }
        block.units.push_back(unit(each));
      }
    }
    last_ = unit(plan_.last);
    if (plan_.is_mobilenet) head_ = Pointwise("conv_head", plan_.last.shape.out, plan_.features);
  }

  at::Tensor Features(const at::Tensor& images) override {
    // A moving-average network runs in training mode without gradients, and drops no paths.
    const double drop_path =
        is_training() && at::GradMode::is_enabled() ? architecture().drop_path : 0;
    at::Tensor x =
        stem_(kernels_.NormalizePixels(images, stem_.dtype(), architecture().input.normalization),
              {.activation = plan_.stem.activation});
    // timm counts MobileNetV3's last convolution as a block.
    const double count = std::ssize(blocks_) + (plan_.is_mobilenet ? 1 : 0);
    for (size_t i = 0; i < blocks_.size(); ++i) x = Apply(blocks_[i], x, drop_path * i / count);
    x = MeanOfPixels(last_(x, {.activation = plan_.last.activation}));
    return head_ ? (*head_)(x, plan_.last.activation) : x;
  }

 private:
  struct Block {
    const EfficientNetPlan::Block& plan;
    std::vector<ConvUnit> units;
    std::optional<Dense> reduce, expand;
  };

  Dense Pointwise(const std::string& path, int64_t inputs, int64_t outputs) {
    Dense layer(*this, path, {outputs, inputs, 1, 1});
    layer.weight.detach().normal_(0, std::sqrt(2.0 / outputs));
    layer.bias.detach().zero_();
    return layer;
  }

  at::Tensor Apply(const Block& block, const at::Tensor& input, double drop_path) const {
    at::Tensor x = input;
    for (size_t i = 0; i + 1 < block.units.size(); ++i)
      x = block.units[i](x, {.activation = block.plan.units[i].activation});
    if (block.reduce) {
      x = Gate(x, [&](const at::Tensor& means) {
        const at::Tensor logits = (*block.expand)(
            (*block.reduce)(means, plan_.is_mobilenet ? Activation::kRelu : Activation::kSilu));
        return plan_.is_mobilenet ? at::hardsigmoid(logits) : logits.sigmoid();
      });
    }

    const ConvUnit& project = block.units.back();
    if (!block.plan.has_skip) return project(x, {});
    if (drop_path == 0) return project(x, {.residual = input});
    const at::Tensor kept =
        DrawPathFactors({.drop_path = drop_path, .sequences = x.size(0)}, input.options());
    return project(x, {}) * kept.view({-1, 1, 1, 1}) + input;
  }

  EfficientNetPlan plan_;
  Kernels kernels_;
  ConvUnit stem_, last_;
  std::vector<Block> blocks_;
  std::optional<Dense> head_;
};

std::vector<Architecture> Architectures(const BackboneFamily* family) {
  std::vector<Architecture> all;
  const auto add = [&](const std::string& design, const std::string& size, double width,
                       double depth, int side) {
    for (const bool tensorflow : {false, true}) {
      if (tensorflow && width < 0.75) continue;  // timm has no tf_ twin of so narrow a network.
      const Value settings = Value::Dict{
          {"design", design}, {"width", width}, {"depth", depth}, {"tensorflow", tensorflow}};
      const bool is_googles = tensorflow && design != "efficientnet";
      all.push_back({.name = absl::StrCat(tensorflow ? "tf_" : "", design, "_", size),
                     .feature_dim = EfficientNetPlan(settings).features,
                     .input = {.image_size = Size::Square(side),
                               .normalization = is_googles ? kHalfAndHalf : Normalization(),
                               .bicubic = !is_googles},
                     .family = family,
                     .settings = settings});
    }
  };
  add("efficientnet", "b0", 1, 1, 224);
  add("efficientnet", "b1", 1, 1.1, 240);
  add("efficientnet", "b2", 1.1, 1.2, 260);
  add("efficientnet", "b3", 1.2, 1.4, 300);
  add("efficientnet", "b4", 1.4, 1.8, 380);
  add("efficientnet", "b5", 1.6, 2.2, 456);
  add("efficientnet", "b6", 1.8, 2.6, 528);
  add("efficientnet", "b7", 2, 3.1, 600);
  add("mobilenetv3_small", "050", 0.5, 1, 224);
  for (const char* design : {"mobilenetv3_small", "mobilenetv3_large"}) {
    add(design, "075", 0.75, 1, 224);
    add(design, "100", 1, 1, 224);
  }
  return all;
}

Architecture Describe(const Value& settings) {
  for (const Architecture& known : EfficientNetFamily().architectures) {
    if (ToJson(known.settings) == ToJson(settings)) return known;
  }
  throw InputError("its EfficientNet or MobileNetV3 is of a size that this release does not know");
}

std::optional<Architecture> ReadConfig(const Value& json) {
  const std::vector<Architecture>& all = EfficientNetFamily().architectures;
  const auto named =
      std::ranges::find(all, json.Or("architecture", "").AsString(), &Architecture::name);
  if (named == all.end()) return std::nullopt;
  RequireModelArguments(json, {});
  RequireSetting(json, "global_pool", "avg");
  return *named;
}

bool Matches(const Architecture& architecture, const Value& tensors) {
  return std::ranges::all_of(
      EfficientNetPlan(architecture.settings).Units(), [&](const auto& unit) {
        const auto& [parent, convolution, norm, shape, activation] = unit;
        const Value* const weight = tensors.Find(absl::StrCat(parent, convolution, ".weight"));
        return weight != nullptr &&
               weight->AsTensor().sizes() ==
                   std::vector{shape.out, shape.in / shape.groups, shape.kernel, shape.kernel};
      });
}

// B0's blocks are among B1's, so the deepest that matches is the one. Its twin from TensorFlow has
// the same tensors.
Architecture Detect(const Value& tensors, const Architecture* named) {
  if (named != nullptr) return *named;
  const Architecture* deepest = nullptr;
  for (const Architecture& each : EfficientNetFamily().architectures) {
    if (!each.name.starts_with("tf_") && Matches(each, tensors)) deepest = &each;
  }
  if (deepest == nullptr)
    throw InputError(
        "its network is none of the EfficientNets and MobileNetV3s that Lockstep knows");
  return *deepest;
}

std::vector<NormCall> NormCalls(const Architecture& architecture, int64_t images, Size size,
                                NormCall like) {
  std::vector<NormCall> calls;
  const auto add = [&](const EfficientNetPlan::Unit& unit, bool has_residual) {
    if (unit.shape.stride == 2) size = {(size.width + 1) / 2, (size.height + 1) / 2};
    like.shape = {images, unit.shape.out, size.height, size.width};
    like.relu = unit.activation == Activation::kRelu;
    like.residual = has_residual;
    calls.push_back(like);
  };
  const EfficientNetPlan plan(architecture.settings);
  add(plan.stem, false);
  for (const EfficientNetPlan::Block& block : plan.blocks) {
    for (const EfficientNetPlan::Unit& unit : block.units)
      add(unit, block.has_skip && &unit == &block.units.back());
  }
  add(plan.last, false);
  return calls;
}

}  // namespace

EfficientNetPlan::EfficientNetPlan(const Value& settings) {
  const Design& design =
      *std::ranges::find(Designs(), settings.At("design").AsString(), &Design::name);
  const double width = settings.At("width").AsNumber(), depth = settings.At("depth").AsNumber();
  const bool tensorflow = settings.At("tensorflow").AsBool();
  is_mobilenet = design.head > 0;
  const Activation usual = is_mobilenet ? Activation::kHardSwish : Activation::kSilu;

  int64_t channels = width < 0.75 ? design.stem : RoundChannels(design.stem * width);
  stem = {"", "conv_stem", "bn1", {3, channels, 3, 2, 1, tensorflow}, usual};
  std::vector<int> counts(design.runs.back().stage + 1);
  for (const Run& run : design.runs) {
    for (int64_t i = 0; i < std::ceil(run.blocks * depth); ++i) {
      const int64_t inner = RoundChannels(channels * run.expansion),
                    out = RoundChannels(run.out * width);
      const int64_t stride = i == 0 ? run.stride : 1;
      const Activation activation = run.has_relu ? Activation::kRelu : usual;
      Block& block =
          blocks.emplace_back(absl::StrCat("blocks.", run.stage, ".", counts[run.stage]++, "."));
      const auto add = [&](const char* name, ConvUnit::Shape shape,
                           std::optional<Activation> after) {
        block.units.push_back(
            {block.path, name, absl::StrCat("bn", block.units.size() + 1), shape, after});
      };
      if (run.stage > 0) add("conv_pw", {channels, inner, 1}, activation);
      add("conv_dw", {inner, inner, run.kernel, stride, inner, tensorflow}, activation);
      add(run.stage > 0 ? "conv_pwl" : "conv_pw", {inner, out, 1}, std::nullopt);
      if (run.has_gate) block.gate = is_mobilenet ? RoundChannels(inner / 4.0) : channels / 4;
      block.has_skip = stride == 1 && channels == out;
      channels = out;
    }
  }

  const ConvUnit::Shape widening{channels, RoundChannels(design.last * width), 1};
  last = is_mobilenet
             ? Unit{absl::StrCat("blocks.", counts.size(), ".0."), "conv", "bn1", widening, usual}
             : Unit{"", "conv_head", "bn2", widening, usual};
  features = is_mobilenet ? design.head : widening.out;
}

std::vector<EfficientNetPlan::Unit> EfficientNetPlan::Units() const {
  std::vector<Unit> all = {stem};
  for (const Block& block : blocks) all.insert(all.end(), block.units.begin(), block.units.end());
  all.push_back(last);
  return all;
}

const BackboneFamily& EfficientNetFamily() {
  static const BackboneFamily kFamily{
      .name = "EfficientNet",
      .architectures = Architectures(&kFamily),
      .landmark = "conv_stem.weight",
      .parts = {"conv_stem.", "bn1.", "blocks.", "conv_head.", "bn2."},
      .head = "classifier",
      .assumed =
          "PyTorch's padding and epsilon, unless --arch names a network that starts with tf_",
      .has_batch_norm = true,
      .has_drop_path = true,
      .has_hidden_settings = true,
      .make = [](const Architecture& architecture,
                 const NormOptions& norm) -> std::shared_ptr<Backbone> {
        return std::make_shared<EfficientNet>(architecture, norm);
      },
      .matches = Matches,
      .detect = Detect,
      .describe = Describe,
      .read_config = ReadConfig,
      .norm_calls = NormCalls};
  return kFamily;
}

}  // namespace lockstep
