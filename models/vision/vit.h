#ifndef LOCKSTEP_MODELS_VISION_VIT_H_
#define LOCKSTEP_MODELS_VISION_VIT_H_

#include <functional>
#include <vector>

#include "models/layers/transformer_block.h"
#include "models/ops/plain/made_once.h"
#include "models/ops/trials/transformer_trials.h"
#include "models/vision/backbone.h"
#include "models/vision/image_size.h"

namespace lockstep {

// How a position table is resized to another grid. All three are bicubic.
enum class TableResize {
  kByScale,     // By a scale factor a little above the ratio, as DINO and DINOv2 do it.
  kBySize,      // As transformers does it.
  kAntialiased  // As timm, and DINOv2 with registers, do it.
};

// Which tokens become the features.
enum class VitPooling {
  kClassToken,
  kPatchMean,   // The last norm is called fc_norm, and follows the mean, as in a fine-tuned MAE.
  kTokenMean,   // It is that of the class and distillation tokens, as DeiT's features are.
  kBothTokens,  // They stand side by side, so that one classifier does the work of DeiT's two.
  kNormedPatchMean  // The mean follows the last norm, as in timm's DINOv3.
};

struct VitConfig {
  // Has timm's DINOv3 give its class token, which needs no other tensors.
  void PreferClassToken() {
    if (pooling == VitPooling::kNormedPatchMean) pooling = VitPooling::kClassToken;
  }

  // These convert from and to Architecture::settings. The first throws InputError.
  static VitConfig Of(const Value& settings);
  Value Settings() const;

  // Returns the rows and columns of the position table.
  Size table() const {
    return {static_cast<int>(oblong_columns.value_or(grid)), static_cast<int>(grid)};
  }
  void set_table(Size table) {
    grid = table.height;
    oblong_columns = table.is_square() ? std::nullopt : std::optional<int64_t>(table.width);
  }
  // Returns those of the patches of an image.
  Size PatchesOf(Size image) const {
    return {static_cast<int>(image.width / patch_size),
            static_cast<int>(image.height / patch_size)};
  }

  // These count what comes before the patches: the tokens, and the rows of the position table.
  int64_t prefix_tokens() const { return (distilled ? 2 : 1) + registers; }
  int64_t prefix_positions() const { return class_position ? prefix_tokens() - registers : 0; }

  int64_t hidden_size = 0;
  int64_t depth = 12;
  int64_t heads = 1;
  int64_t intermediate_size = 0;
  int64_t patch_size = 16;
  int64_t grid = 14;  // The position table has this many rows and columns.
  int64_t registers = 0;
  bool class_position = true;  // The table starts with a position for the class token.
  bool qkv_bias = true;
  bool layer_scale = false;
  bool swiglu = false;
  bool pools_patches = false;  // The mean of the patches follows the class token in the features.
  double norm_epsilon = 1e-6;
  TableResize resize = TableResize::kAntialiased;
  int64_t last_blocks =
      1;  // The features are the class tokens of so many, each through the last norm.
  bool distilled = false;  // DeiT's distillation token follows the class token.
  VitPooling pooling = VitPooling::kClassToken;
  std::optional<int64_t> oblong_columns;  // If it is set, `grid` gives only the table's rows.
  // If it is positive, the network is DINOv3's, with that base of rotary positions and no table.
  double rope_theta = 0;
};

// timm's names, such as vit_small_patch16_224, fix the patch size and the heads. The scripts'
// names, such as vit_small, leave them to the script.
inline bool NamesPatchSize(std::string_view name) {
  return name.find("patch") != std::string_view::npos;
}

// Returns whether its settings are a VitConfig.
bool IsVit(const Architecture& architecture);

// Returns the architecture of a ViT whose image size is that of its grid.
Architecture VitArchitecture(const std::string& name, const VitConfig& config,
                             const BackboneFamily* family);

// Returns what a ViT's tensors show of its blocks, its patches and its registers.
VitConfig VitSizesOf(const Value& tensors);

// Returns the architecture with `change` made to its config. Another family's stays as it is.
Architecture ChangeVit(Architecture architecture, const std::function<void(VitConfig&)>& change);

// Returns the architecture with the grid that the tensors' position table has. timm's config does
// not always give it. Another family's stays as it is.
Architecture WithGridOf(const Value& tensors, Architecture architecture);

// Returns true for a ViT-S with the fixed position table of MoCo v3, which has 12 heads.
bool IsMocoV3Small(const Value& tensors);

// Returns the calls of one block on images, for the choice of kernels. Another family has
// none.
std::optional<BlockCalls> BlockCallsOf(const Architecture& architecture, int64_t images, Size size);

// Returns the position table [1, rows, hidden_size] for another grid of patches.
at::Tensor ResizePositions(const at::Tensor& table, const VitConfig& config, Size grid);

std::pair<AttentionNames, FeedForwardNames> BlockNames(const VitConfig& config);

// Returns DINOv3's rotary positions for the tokens of one image, on the CPU.
Positions RotaryPositions(const VitConfig& config, Size grid, at::ScalarType type);

// The Vision Transformer, with timm's tensor names, for images of any multiple of the patch.
class Vit final : public Backbone {
 public:
  Vit(const Architecture& architecture, const NormOptions& norm);

  at::Tensor Features(const at::Tensor& images) override;
  int LayersAbove(std::string_view parameter) const override;

 private:
  struct Block {
    torch::nn::Module* module;
    Attention attention;
    FeedForward feed_forward;
  };

  at::Tensor Embed(const at::Tensor& images, Size grid);
  // Returns the last block's tokens as [N, T, hidden_size], or only the class token as [N, 1,
  // hidden_size]. `earlier` gets the class tokens of the other last_blocks.
  at::Tensor Run(const at::Tensor& images, bool only_class,
                 std::vector<at::Tensor>* earlier = nullptr);

  VitConfig config_;
  Kernels kernels_;
  at::Tensor class_token_, distillation_token_, registers_, positions_, patch_weight_, patch_bias_;
  std::vector<Block> blocks_;
  std::optional<LayerNorm> norm_;
  // These are made once for each shape of input, so that a step uploads nothing.
  MadeOnce<std::pair<int, int>, at::Tensor> resizers_;  // By the lengths before and after.
  MadeOnce<std::pair<int, int>, Positions> rotary_;     // By the grid.
  MadeOnce<std::pair<int64_t, int64_t>, PackedLayout> layouts_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_VIT_H_
