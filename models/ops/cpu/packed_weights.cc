#include "models/ops/cpu/packed_weights.h"

#include <ATen/autocast_mode.h>
#include <torch/types.h>

#include <algorithm>
#include <oneapi/dnnl/dnnl.hpp>

#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

constexpr auto kBf16 = memory::data_type::bf16;
constexpr auto kFloat = memory::data_type::f32;

// One thread multiplies rows in blocks of these two sizes, so that two kernels serve every batch.
constexpr int64_t kManyRows = 192;
constexpr int64_t kFewRows = 24;

thread_local PackedWeights* in_use = nullptr;

bool HasBf16Instructions() {
  const auto needed = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & needed) == needed;
}

}  // namespace

class PackedWeights::Layer {
 public:
  Layer(const at::Tensor& weight, const at::Tensor& bias)
      : weight_(weight), bias_(bias), inputs_(weight.size(1)), outputs_(weight.size(0)) {
    const memory::dims sizes = {inputs_, outputs_};
    packed_ = memory(Describe(kManyRows, {sizes, kBf16, Tag::any}).weights_desc(), engine_);
    memory plain({sizes, kFloat, Tag::ba}, engine_, weight.data_ptr());
    dnnl::stream stream(engine_);
    dnnl::reorder(plain, packed_).execute(stream, plain, packed_);
    stream.wait();
  }

  // Computes `count` rows of `y`, from `first` on.
  void Multiply(const at::Tensor& x, int64_t first, int64_t count, const at::Tensor& y) {
    const auto rows = [&](const at::Tensor& all) {
      return memory({{count, all.size(1)}, kBf16, Tag::ab}, engine_,
                    all.data_ptr<at::BFloat16>() + first * all.size(1));
    };
    const Kernel& kernel = KernelFor(count);
    const at::Tensor scratch =
        at::empty(static_cast<int64_t>(kernel.scratch.get_size()), at::kByte);
    dnnl::stream stream(engine_);
    kernel.product.execute(
        stream,
        {{DNNL_ARG_SRC, rows(x)},
         {DNNL_ARG_WEIGHTS, packed_},
         {DNNL_ARG_BIAS, {BiasLayout(), engine_, bias_.defined() ? bias_.data_ptr() : nullptr}},
         {DNNL_ARG_DST, rows(y)},
         {DNNL_ARG_SCRATCHPAD, {kernel.scratch, engine_, scratch.data_ptr()}}});
    stream.wait();
  }

 private:
  struct Kernel {
    dnnl::matmul product;
    memory::desc scratch;
  };

  memory::desc BiasLayout() const {
    return bias_.defined() ? memory::desc({1, outputs_}, kFloat, Tag::ab) : memory::desc();
  }

  dnnl::matmul::primitive_desc Describe(int64_t rows, const memory::desc& weights) const {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // Threads share the kernels.
    return {engine_,      {{rows, inputs_}, kBf16, Tag::ab},  weights,
            BiasLayout(), {{rows, outputs_}, kBf16, Tag::ab}, attributes};
  }

  const Kernel& KernelFor(int64_t rows) {
    const std::lock_guard lock(mutex_);
    Kernel& kernel = kernels_[rows];
    if (kernel.product) return kernel;
    const dnnl::matmul::primitive_desc chosen = Describe(rows, packed_.get_desc());
    return kernel = {dnnl::matmul(chosen), chosen.scratchpad_desc()};
  }

  at::Tensor weight_;  // Holding it keeps another tensor from taking its place in the map.
  at::Tensor bias_;
  int64_t inputs_, outputs_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  memory packed_;
  std::mutex mutex_;
  std::map<int64_t, Kernel> kernels_;  // By their rows.
};

PackedWeights::Use::Use(PackedWeights& weights) { in_use = &weights; }

PackedWeights::Use::~Use() { in_use = nullptr; }

PackedWeights* PackedWeights::InUse() {
  const bool suits = in_use != nullptr && !at::GradMode::is_enabled() &&
                     at::autocast::is_autocast_enabled(at::kCPU) &&
                     at::autocast::get_autocast_dtype(at::kCPU) == at::kBFloat16 &&
                     HasBf16Instructions();
  return suits ? in_use : nullptr;
}

at::Tensor PackedWeights::Linear(const at::Tensor& x, const at::Tensor& weight,
                                 const at::Tensor& bias) {
  TORCH_CHECK(x.dim() == 2 && x.size(1) == weight.size(1), "cannot multiply ", x.sizes(), " by ",
              weight.sizes());
  Layer& layer = *[&] {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Layer>& found =
        layers_[{weight.unsafeGetTensorImpl(), bias.unsafeGetTensorImpl()}];
    return found ? found : found = std::make_shared<Layer>(weight, bias);
  }();

  const at::Tensor rows = x.to(at::kBFloat16).contiguous();
  const int64_t count = rows.size(0);
  at::Tensor y = rows.new_empty({count, weight.size(0)});
  for (int64_t first = 0, block = 0; first < count; first += block) {
    block = FreeThreads() > 1 || count < kFewRows ? count
            : count - first >= kManyRows          ? kManyRows
                                                  : kFewRows;
    // The last block may overlap the one before it.
    layer.Multiply(rows, std::min(first, count - block), block, y);
  }
  return y;
}

}  // namespace lockstep
