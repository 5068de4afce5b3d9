#include "tools/checks/checks.h"

#include <torch/torch.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
namespace lockstep {
namespace {

using Flags = std::vector<std::string>;

// Relative, on the first three losses.
constexpr double kFloat32Bound = 1e-3;
constexpr double kMixedBound = 5e-2;

Flags operator+(Flags flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

// Three updates that do not depend on the device or the number of ranks.
Flags Short(const std::string& trainer) {
  return {"--max_steps=3", "--tf32=false", "--global_batch_size=64",
          trainer == "nli" ? "--dropout=0" : "--bn_groups=1"};
}

class Comparisons {
 public:
  explicit Comparisons(const Trials& trials) : trials_(trials) {}

  // Runs with each set of flags in turn, in one run folder, and holds the losses to the CPU's.
  std::string Compare(const std::string& trainer, const std::vector<Flags>& stages, double bound,
                      size_t steps = 3) {
    if (!expected_.contains(trainer)) {
      expected_[trainer] =
          trials_.Run(trainer, trainer, Short(trainer) + Flags{"--device=cpu", "--noeval_first"})
              .Column("loss");
    }
    const std::string name = std::to_string(++runs_);
    std::vector<double> losses;
    for (const Flags& flags : stages) {
      const Trial trial = trials_.Run(trainer, name, Short(trainer) + flags);
      if (absl::StrContains(trial.output, "stray CUDA context"))
        throw std::runtime_error(trial.output);
      losses = trial.Column("loss");
    }
    const std::vector<double>& expected = expected_[trainer];
    double worst = losses.size() == expected.size() ? 0 : INFINITY;
    for (size_t i = 0; i < std::min(steps, losses.size()); ++i)
      worst = std::max(worst, std::abs(losses[i] / expected[i] - 1));
    if (worst <= bound) return absl::StrFormat("within %.1e of the CPU's losses", worst);
    throw std::runtime_error(absl::StrCat("the losses are ", absl::StrJoin(losses, " "),
                                          ", and the CPU's ", absl::StrJoin(expected, " ")));
  }

 private:
  const Trials& trials_;
  std::map<std::string, std::vector<double>> expected_;
  int runs_ = 0;
};

std::string Throughput(const Trials& trials, const Flags& flags) {
  const Trial trial =
      trials.Run("moco", "throughput",
                 flags + Flags{"--noeval_first", "--workers=32", "-p10", "--max_steps=20"});
  return absl::StrFormat(
      "%.0f images/s, with %.0f%% of the time spent waiting for generated images",
      trial.Column("samples_per_s").at(1), 100 * trial.Column("data_wait").at(1));
}

void Require(bool right, const char* what) {
  if (!right) throw std::runtime_error(absl::StrCat(what, " gave a wrong result"));
}

}  // namespace

std::vector<Check> ChecksOfOneMachine(const Trials& trials, int gpus) {
  const auto comparisons = std::make_shared<Comparisons>(trials);
  const auto compare = [&](const std::string& trainer, const std::vector<Flags>& stages,
                           double bound, size_t steps = 3) {
    return [=] { return comparisons->Compare(trainer, stages, bound, steps); };
  };
  const Flags one = {gpus > 0 ? "--gpu=0" : "--device=cpu"};
  const std::string needs_gpu = gpus > 0 ? "" : "there is no GPU";
  std::vector<Check> checks;
  for (const std::string trainer : {"moco", "byol", "lincls", "nli"}) {
    checks.push_back(
        {trainer + ", evaluating and training", compare(trainer, {one}, kFloat32Bound)});
    checks.push_back(
        {trainer + " in bf16",
         compare(trainer, {one + Flags{"--precision=bf16", "--noeval_first"}}, kMixedBound)});
    // The first updates may be skipped while the loss scale settles.
    checks.push_back(
        {trainer + " in fp16",
         compare(trainer, {one + Flags{"--precision=fp16", "--noeval_first"}}, kMixedBound, 1)});
  }
  checks.push_back(
      {"--deterministic, with a resume",
       compare("moco",
               {one + Flags{"--deterministic", "--max_steps=1"}, one + Flags{"--deterministic"}},
               kFloat32Bound)});
  checks.push_back(
      {"two Gloo ranks on one GPU, with SyncBatchNorm",
       compare("moco", {one + Flags{"--world_size=2", "--dist_backend=gloo"}}, kFloat32Bound)});
  const Flags all = {"--dist_backend=nccl", absl::StrCat("--world_size=", std::min(gpus, 8))};
  checks.push_back({"NCCL, with compressed gradients",
                    compare("nli", {all + Flags{"--gradient_compression=bf16"}}, kMixedBound),
                    needs_gpu});
  checks.push_back({"NCCL between GPUs, and no stray context up to a resumed run's end",
                    compare("moco", {all + Flags{"--max_steps=1"}, all}, kFloat32Bound),
                    gpus > 1 ? "" : "it needs two GPUs"});
  checks.push_back({"Gloo between GPUs, and no stray context",
                    compare("moco", {{"--world_size=2", "--dist_backend=gloo"}}, kFloat32Bound),
                    gpus > 1 ? "" : "it needs two GPUs"});
  checks.push_back(
      {"NCCL across nodes", nullptr, "start this program under torchrun, srun or mpirun for that"});
  const Flags large = {"--arch=resnet50", "--image_size=224", "--precision=fp16"};
  checks.push_back(
      {gpus > 0 ? "throughput of MoCo, ResNet-50, 224 pixels, batch 64, fp16"
                : "throughput of the demo",
       [&trials, flags = gpus > 0 ? one + large : one] { return Throughput(trials, flags); }});
  return checks;
}

std::string CheckCollectives(const Rank& rank) {
  ProcessGroup& group = rank.group;
  const int size = group.size();
  const at::Tensor numbers = at::arange(size, at::dtype(at::kFloat).device(rank.device));
  const at::Tensor mine = numbers.narrow(0, group.rank(), 1);
  Require(group.AllGather(mine, size).equal(numbers), "all-gather");
  const std::vector<int64_t> ones(size, 1);
  Require(group.AllToAll(numbers + size * mine, ones, ones).equal(numbers * size + mine),
          "all-to-all");
  const at::Tensor first = mine + 7;
  group.Broadcast(first);
  Require(first.item<float>() == 7, "broadcast");

  const at::Tensor large = mine.repeat({int64_t{1} << 24});
  group.AllReduceSum(large);
  Require(large.eq(numbers.sum()).all().item<bool>(), "all-reduce");
  const auto start = std::chrono::steady_clock::now();
  group.AllReduceSum(large);
  large[0].item();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return absl::StrFormat("%d ranks on %d nodes all-reduce 64 MiB in %.1f ms", size,
                         rank.topology.nodes, 1e3 * time.count());
}

}  // namespace lockstep
