#include "tools/checks/checks.h"

#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "distributed/base/file_text.h"
#include "distributed/gpus/gpus.h"
#include "tools/checks/collectives.h"
#include "tools/checks/text_models.h"
#include "tools/checks/trial.h"

namespace lockstep {
namespace {

using Flags = Trials::Flags;

constexpr Bounds kEqual{0, 0};
constexpr Bounds kRounding{1e-5, 1e-3};
constexpr Bounds kRecomputed{1e-2, 5e-2};
constexpr Bounds kFloat32{1e-3, 5e-2};
constexpr Bounds kMixed{5e-2, 0.5};
constexpr char kReplayed[] = "updates are replayed";
constexpr char kFlash[] = "runs FlashAttention";

Flags operator+(Flags flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

// Three updates of a trainer's demo that depend neither on the device nor on the number of ranks.
// The demos' own rates would amplify rounding until it hid a fault.
Flags Short(const std::string& trainer) {
  Flags flags = {"--max_steps=3", "--tf32=false", "--global_batch_size=64", "--noeval_first"};
  if (trainer == "nli") return flags + Flags{"--dropout=0"};
  if (trainer == "embedder") return flags + Flags{"--dropout=0", "--global_batch_size=16"};
  if (trainer == "moco") return flags + Flags{"--bn_groups=8", "--moco_k=64", "--lr=0.01"};
  if (trainer == "byol") return flags + Flags{"--lr=0.2"};
  if (trainer == "finetune") return flags + Flags{"--lr=0.01"};
  if (trainer == "adapt" || trainer == "distill") return flags + Flags{"--lr=3e-4"};
  if (trainer == "dino" || trainer == "moco_v3") return flags + Flags{"--lr=1e-3"};
  if (trainer == "simclr") return flags + Flags{"--lr=0.03"};
  return flags;
}

// The lines in which a run says which kernels it took.
std::string KernelLines(const Trial& trial) {
  std::string lines;
  for (const std::string_view line : absl::StrSplit(trial.output, '\n')) {
    if (line.starts_with("=> ") && absl::StrContains(line, " runs ")) {
      absl::StrAppend(&lines, "; ", line.substr(3));
    }
  }
  return lines;
}

struct Case {
  Flags flags;  // Of the run under test alone.
  Flags model;  // Of the reference too.
  Bounds bounds = kFloat32;
  std::string text_model;              // In place of the demo's.
  Flags reference = {"--device=cpu"};  // Of the reference alone.
  bool resumes = false;
  std::string logs;    // The run must say this,
  std::string traces;  // and have this in its profile.
  std::string obstacle;
};

class CheckList {
 public:
  CheckList(Trials& trials, int gpus)
      : trials_(trials), gpus_(gpus), ampere_(gpus > 0 && SystemGpus().ComputeCapability(0) >= 8) {}

  std::vector<Check> All() {
    for (const std::string trainer : {LOCKSTEP_TRAINERS}) AddPrecisions(trainer);
    AddImageCases();
    AddTextCases();
    AddRankCases();
    AddThroughput();
    return checks_;
  }

 private:
  Flags OneDevice() const { return {gpus_ > 0 ? "--gpu=0" : "--device=cpu"}; }
  // A kernel that disagrees with ATen's, or a graph that fails, then ends the run.
  Flags OwnKernels() const { return OneDevice() + Flags{"--kernels=own", "--graphs=on"}; }
  std::string IfFlash(const char* text) const { return ampere_ ? text : ""; }
  std::string NeedsBf16() const { return gpus_ > 0 && !ampere_ ? "the GPU has no bf16" : ""; }

  void Add(const std::string& trainer, const std::string& name, const Case& c) {
    const auto run = [&trials = trials_, trainer, c] {
      Flags common = Short(trainer) + c.model;
      if (!c.text_model.empty()) common = common + WriteTextModel(c.text_model, trials.folder());
      const Trial& reference = trials.Run(trainer, {common + c.reference});
      std::vector<Flags> stages = {common + c.flags};
      if (c.resumes) stages.insert(stages.begin(), stages[0] + Flags{"--max_steps=1"});
      const Trial& trial = trials.Run(trainer, stages);
      if (!absl::StrContains(trial.output, c.logs)) {
        throw std::runtime_error("its log lacks '" + c.logs + "'" + KernelLines(trial));
      }
      if (!c.traces.empty() &&
          !absl::StrContains(FileText(trial.folder / "trace.json"), c.traces)) {
        throw std::runtime_error("its profile has no " + c.traces);
      }
      return RequireAgreement(trial, reference, c.bounds) +
             (c.logs.empty() ? "" : KernelLines(trial));
    };
    checks_.push_back({trainer + " " + name, run, c.obstacle});
  }

  void AddPrecisions(const std::string& trainer) {
    const Flags one = OwnKernels();
    Add(trainer, "in fp32, evaluating and training",
        {.flags = one + Flags{"--precision=fp32", "--eval_first"}});
    Add(trainer, "in bf16, evaluating and training",
        {.flags = one + Flags{"--precision=bf16", "--eval_precision=bf16", "--eval_first"},
         .bounds = kMixed,
         .logs = trainer == "nli" ? IfFlash(kFlash) : "",
         .obstacle = NeedsBf16()});
    checks_.push_back(
        {trainer + " in fp16", [&trials = trials_, trainer, one] {
           const Flags on_cpu = Short(trainer) + Flags{"--device=cpu"};
           const Flags longer = {"--max_steps=23"};
           return RequireLearning(
               trials.Run(trainer, {Short(trainer) + one + longer + Flags{"--precision=fp16"}}),
               trials.Run(trainer, {on_cpu + longer}),
               trials.Run(trainer, {on_cpu + Flags{"--max_steps=0"}}));
         }});
  }

  void AddImageCases() {
    const Flags own = OwnKernels();
    const Flags aten = OneDevice() + Flags{"--kernels=aten"};
    Add("moco", "with ATen's kernels in fp32", {.flags = aten});
    Add("moco", "with ATen's kernels in bf16",
        {.flags = aten + Flags{"--precision=bf16"}, .bounds = kMixed, .obstacle = NeedsBf16()});
    Add("moco", "with EMAN", {.flags = own, .model = {"--eman"}});
    Add("moco", "with --deterministic and a resume",
        {.flags = OneDevice(),
         .model = {"--deterministic"},
         .bounds = kEqual,
         .reference = OneDevice(),
         .resumes = true});
    Add("moco", "with graphs, against eager updates",
        {.flags = own,
         .model = {"--deterministic", "--max_steps=6"},
         .bounds = kRounding,
         .reference = own + Flags{"--graphs=off"},
         .logs = gpus_ > 0 ? kReplayed : ""});
    Add("moco", "with --profile",
        {.flags = own + Flags{"--profile", "--graphs=off"},
         .traces = gpus_ > 0 ? "lockstep::batch_norm_backward" : "Backward"});
    Add("byol", "with group norm", {.flags = own, .model = {"--norm=GN"}});
    const Flags vit = {"--arch=vit_tiny", "--image_size=32", "--global_batch_size=4",
                       "--drop_path=0"};
    Add("dino", "with a ViT in fp32", {.flags = own + Flags{"--precision=fp32"}, .model = vit});
    Add("dino", "with a ViT in bf16",
        {.flags = own + Flags{"--precision=bf16"},
         .model = vit,
         .bounds = kMixed,
         .obstacle = NeedsBf16()});
    for (const std::string arch : {"convnextv2_atto", "efficientnet_b0", "mobilenetv3_small_050",
                                   "vit_small_patch16_dinov3"}) {
      Add("finetune", "with " + arch,
          {.flags = own,
           .model = {"--arch=" + arch, "--image_size=64", "--global_batch_size=16", "--drop_path=0",
                     "--lr=1e-4"}});
    }
    Add("lincls", "with --cache_features", {.flags = own, .model = {"--cache_features"}});
  }

  void AddTextCases() {
    const Flags one = OwnKernels();
    const Flags bf16 = {"--precision=bf16"};
    Add("nli", "with ATen's kernels in bf16",
        {.flags = OneDevice() + bf16 + Flags{"--kernels=aten"},
         .bounds = kMixed,
         .obstacle = NeedsBf16()});
    Add("nli", "with dropout, --deterministic and a resume",
        {.flags = one,
         .model = {"--deterministic", "--dropout=0.1"},
         .bounds = kEqual,
         .reference = one,
         .resumes = true});
    Add("nli", "with graphs and accumulation",
        {.flags = one,
         .model = {"--max_steps=8", "--gradient_accumulation_steps=2"},
         .logs = gpus_ > 0 ? kReplayed : ""});
    // Lockstep's kernels draw other dropout masks than ATen's, so both runs must take the same. A
    // run with graphs draws others too, as it has filler sequences.
    const Flags eager = one + Flags{"--graphs=off"};
    Add("nli", "with DeBERTa in bf16, with dropout and --gradient_checkpointing",
        {.flags = eager + Flags{"--gradient_checkpointing"},
         .model = bf16 + Flags{"--dropout=0.1"},
         .bounds = kRecomputed,
         .text_model = "deberta-v2",
         .reference = eager,
         .obstacle = NeedsBf16()});
    Add("nli", "in bf16 with dropout, --gradient_checkpointing and --profile",
        {.flags = eager + Flags{"--gradient_checkpointing", "--profile"},
         .model = bf16 + Flags{"--dropout=0.1"},
         .bounds = kRecomputed,
         .reference = eager,
         .traces = IfFlash("aten::_flash_attention_backward"),
         .obstacle = NeedsBf16()});
    Add("nli", "with BART in fp32", {.flags = one, .text_model = "bart"});
    Add("nli", "with BART in bf16",
        {.flags = one + bf16,
         .bounds = kMixed,
         .text_model = "bart",
         .logs = IfFlash(kFlash),
         .obstacle = NeedsBf16()});
    Add("nli", "with MPNet", {.flags = one, .text_model = "mpnet"});
    Add("embedder", "with graphs",
        {.flags = one,
         .model = {"--max_steps=8", "--mini_batch_tokens=200", "--matryoshka_dims=16"},
         .logs = gpus_ > 0 ? kReplayed : ""});
    Add("embedder", "with cached gradients and dropout",
        {.flags = eager + Flags{"--cache_gradients"},
         .model = {"--dropout=0.1", "--mini_batch_tokens=200"},
         .bounds = kRecomputed,
         .reference = eager});
    Add("nli", "with XLNet", {.flags = one, .text_model = "xlnet"});
    Add("nli", "with DeBERTa in bf16",
        {.flags = one + bf16,
         .bounds = kMixed,
         .text_model = "deberta-v2",
         .obstacle = NeedsBf16()});
    Add("nli", "with ModernBERT in fp32", {.flags = one, .text_model = "modernbert"});
    Add("nli", "with ModernBERT in bf16",
        {.flags = one + bf16,
         .bounds = kMixed,
         .text_model = "modernbert",
         .logs = IfFlash(kFlash),
         .obstacle = NeedsBf16()});
  }

  void AddRankCases() {
    const Flags gloo = {"--world_size=2", "--dist_backend=gloo"};
    const Flags shared = OneDevice() + gloo;
    for (const std::string kernels : {"own", "aten"}) {
      Add("moco", "with SyncBatchNorm on two Gloo ranks of one GPU, --kernels=" + kernels,
          {.flags = shared + Flags{"--kernels=" + kernels}, .model = {"--bn_groups=1"}});
    }
    Add("simclr", "with its gather on two Gloo ranks of one GPU", {.flags = shared});
    Add("nli", "with the LSTM and unused parameters on two Gloo ranks of one GPU",
        {.flags = shared, .text_model = "lstm-resencoder"});

    const std::string needs_two = gpus_ > 1 ? "" : "it needs two GPUs";
    const Flags nccl = {
        "--dist_backend=nccl", "--graphs=on",
        absl::StrCat("--world_size=", std::bit_floor<unsigned>(std::min(gpus_, 8)))};
    Add("moco", "with NCCL between GPUs, and a resume",
        {.flags = nccl, .resumes = true, .obstacle = needs_two});
    Add("simclr", "with NCCL between GPUs", {.flags = nccl, .obstacle = needs_two});
    Add("moco", "with Gloo between GPUs", {.flags = gloo, .obstacle = needs_two});
    Add("nli", "with NCCL between GPUs, and compressed gradients",
        {.flags = nccl + Flags{"--gradient_compression=fp16"},
         .bounds = kMixed,
         .obstacle = needs_two});
    checks_.push_back({"NCCL on one GPU", CheckNcclAlone, gpus_ > 0 ? "" : "there is no GPU"});
    checks_.push_back({"NCCL across nodes", nullptr,
                       "start this program under torchrun, srun or mpirun for that"});
  }

  void AddThroughput() {
    const std::string precision = ampere_ ? "bf16" : "fp16";
    Flags flags = OneDevice() + Flags{"--noeval_first", "--workers=32", "-p10", "--max_steps=20"};
    if (gpus_ > 0)
      flags = flags + Flags{"--arch=resnet50", "--image_size=224", "--precision=" + precision};
    checks_.push_back(
        {gpus_ > 0 ? "throughput of MoCo, ResNet-50, 224 pixels, batch 64, " + precision
                   : "throughput of the demo",
         [&trials = trials_, flags] {
           const Trial& trial = trials.Run("moco", {flags});
           if (absl::StrContains(trial.output, "disagrees with ATen"))
             throw std::runtime_error(trial.output);
           return absl::StrFormat(
               "%.0f images/s, with the device waiting for generated images %.0f%% of the time%s",
               trial.Column("samples_per_s").at(1), 100 * trial.Column("data_wait").at(1),
               KernelLines(trial));
         }});
  }

  Trials& trials_;
  int gpus_;
  bool ampere_;  // Or later.
  std::vector<Check> checks_;
};

}  // namespace

std::vector<Check> ChecksOfOneMachine(Trials& trials, int gpus) {
  return CheckList(trials, gpus).All();
}

}  // namespace lockstep
