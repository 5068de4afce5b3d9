#include <ATen/Parallel.h>

#include "distributed/base/cores.h"
#include "distributed/base/log.h"
#include "distributed/device.h"
#include "distributed/gpus/gpus.h"
#include "models/ops/kernel_mode.h"
#include "trainers/cli/about.h"
#include "trainers/cli/flag_group.h"
#include "trainers/cli/text/nli_flags.h"
#include "trainers/cli/text/question_flags.h"
#include "trainers/cli/trainer.h"
#include "trainers/engine/precision.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/nli_task.h"
#include "trainers/text/predict/prediction.h"
#include "trainers/text/text_model.h"

lockstep::FlagGroup script_flags{
    .heading = "The ANLI scripts' launch and output flags",
    .aliases = {{"s", "seed"}, {"n", "num_nodes"}, {"g", "gpus_per_node"}, {"nr", "node_rank"}},
    .defaults = {{"seed", "1"}},
    .demo_defaults = {{"learning_rate", "1e-3"}, {"print_freq", "30"}},
    .stated_defaults = {{"max_length", "160, or a trained model's own"}}};

LOCKSTEP_FLAG(script_flags, int, num_nodes, 1,
              "The number of machines. Several meet at MASTER_ADDR and MASTER_PORT.",
              kFreeOnResume | kPlacesRanks);
LOCKSTEP_FLAG(script_flags, int, gpus_per_node, 1, "Ranks on each machine.",
              kFreeOnResume | kPlacesRanks);
LOCKSTEP_FLAG(script_flags, int, node_rank, 0, "This machine's number, from 0.",
              kPerNode | kFreeOnResume | kNumbersRank);
LOCKSTEP_FLAG(script_flags, bool, cpu, false, "Use no GPU.", kFreeOnResume | kAnswers);
LOCKSTEP_FLAG(script_flags, bool, single_gpu, false,
              "Train in one process, which is also the default.",
              kFreeOnResume | kAnswers | kPlacesRanks);
LOCKSTEP_FLAG(script_flags, bool, fp16, false,
              "Train in float16 mixed precision, as --precision=fp16 does.", kFreeOnResume);
LOCKSTEP_FLAG(script_flags, std::string, fp16_opt_level, "O1",
              "Apex's level for --fp16. O0 is fp32, and O1 to O3 are all taken as O1.",
              kFreeOnResume);
LOCKSTEP_FLAG(script_flags, std::string, experiment_name, "",
              "A name to include in that of a new run folder.", kPerNode | kFreeOnResume | kNoPath);
LOCKSTEP_FLAG(script_flags, bool, debug_mode, false, "Write nothing to disk.");
LOCKSTEP_FLAG(script_flags, bool, download_only, false,
              "Fill the cache with the model, for nodes with no network, and exit.", kNamesData);

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: nli [FLAGS]

Fine-tunes a Hugging Face model for natural language inference, for your own
classes, or for regression. With --evaluate it scores a model, and with --predict
it answers rows. Without data, a demo runs. For example:

  nli --model_class_name roberta-base -g 2 --train_data mine:train.jsonl \
      --eval_data dev:dev.tsv --save_prediction
  nli --model answerdotai/ModernBERT-base --train_data tickets.csv \
      --text_column text --labels auto --val_fraction 0.2 --output_dir runs/a
  predict runs/a new.csv tagged.csv
  nli --model cross-encoder/nli-deberta-v3-small --zero_shot billing,bug \
      --text 'I was charged twice.')";

void ApplyApexFlags(CommandLine& flags, RunOptions& run, std::vector<std::string>& warnings) {
  const bool mixed = FlagChoice<bool>(FLAGS_fp16_opt_level,
                                      {{"O0", false}, {"O1", true}, {"O2", true}, {"O3", true}});
  if (!absl::GetFlag(FLAGS_fp16)) {
    if (flags.Given("fp16_opt_level"))
      warnings.emplace_back("--fp16_opt_level has no effect without --fp16");
    return;
  }
  const Precision precision = mixed ? Precision::kFloat16 : Precision::kFloat32;
  if (flags.Given("precision") && run.precision != precision)
    throw InputError("--fp16 and --precision disagree; keep one");
  run.precision = precision;
  flags.SetDefaults({{"precision", mixed ? "fp16" : "fp32"}});
  if (!flags.Given("fp16_opt_level")) return;
  warnings.push_back(absl::StrCat(
      "--fp16_opt_level=", absl::GetFlag(FLAGS_fp16_opt_level), " is taken as --precision=",
      mixed ? "fp16: autocast, float32 weights and dynamic loss scaling" : "fp32"));
}

// Applies the ANLI scripts' spellings of the shared options.
void ApplyScriptFlags(CommandLine& flags, RunOptions& run, LaunchOptions& launch) {
  // The command line of evaluation.py, which is a script of its own.
  if (flags.Given("model_checkpoint_path") && !flags.Given("train_data")) run.evaluate = true;
  if (run.evaluate) flags.SetDefaults({{"max_length", "156"}, {"per_gpu_eval_batch_size", "16"}});
  run.checkpoint_layout = &kNliLayout;
  run.name = absl::GetFlag(FLAGS_experiment_name);
  run.task_files = {"args.json", "best", "checkpoints", "final", "predictions"};
  run.writes_nothing = absl::GetFlag(FLAGS_debug_mode);
  ApplyApexFlags(flags, run, launch.warnings);
  launch.all_gpus_by_default = false;
  if (absl::GetFlag(FLAGS_cpu)) launch.device = DeviceKind::kCpu;
  if (flags.Given("num_nodes") || flags.Given("gpus_per_node") || flags.Given("node_rank")) {
    if (absl::GetFlag(FLAGS_single_gpu))
      launch.warnings.emplace_back("--single_gpu is ignored with -n, -g or -nr");
    ApplyNodeFlags({FlagInRange(FLAGS_num_nodes, 1, 1e5), FlagInRange(FLAGS_gpus_per_node, 1, 1024),
                    FlagInRange(FLAGS_node_rank, 0)},
                   CurrentEnvironment(), launch);
  }
}

void NoteIdleFlags(CommandLine& flags, const NliOptions& nli, const RunOptions& run) {
  if (nli.choices.total_step > 0) flags.NoteNoEffect({"epochs"}, "with --total_step");
  if (!run.output_dir.empty()) flags.NoteNoEffect({"experiment_name"}, "with --output_dir");
  if (run.writes_nothing) {
    flags.NoteNoEffect(
        {"save_prediction", "checkpoint_every", "keep_checkpoints", "single_checkpoint", "profile"},
        "with --debug_mode, which writes nothing");
  }
  if (nli.eval_data.empty() && nli.val_fraction == 0 && !run.demo) {
    flags.NoteNoEffect({"eval_frequency", "eval_first", "best_by", "calibrate", "save_prediction",
                        "output_prediction_path"},
                       "without --eval_data");
    if (nli.test_data.empty())
      flags.NoteNoEffect({"eval_precision", "per_gpu_eval_batch_size"}, "without --eval_data");
  }
}

// A prediction starts no rank, and makes no run folder.
void RunPrediction(const ProgramOptions& options, const NliOptions& nli,
                   const PredictOptions& predict, const LaunchPlan& plan) {
  if (!options.run.resume.empty())
    throw InputError("a prediction takes no --resume; name the run folder in --model");
  if (plan.world_size > 1)
    throw InputError(
        "a prediction runs in one process; to use several GPUs, give each a part of the rows and "
        "its own --gpu");
  if (plan.gpus == 0 && options.launch.device == DeviceKind::kAuto)
    RefuseToIgnoreGpus(SystemGpus().built_in(), CurrentEnvironment());
  ConfigureLibTorch(options.run);
  at::set_num_threads(options.rank.threads.value_or(UsableCores()));
  const c10::Device device =
      plan.gpus > 0 ? c10::Device(c10::kCUDA, plan.gpu.value_or(0)) : c10::kCPU;
  if (plan.gpus > 0) SystemGpus().Select(device.index());
  Predict(nli, predict, options.run, device);
}

TaskFactory Prepare(CommandLine& command_line, ProgramOptions& options) {
  RunOptions& run = options.run;
  ApplyScriptFlags(command_line, run, options.launch);
  run.autotunes_cudnn = false;  // DeBERTa-v2's convolution has a new shape in most batches.
  if (run.global_batch_size && command_line.Given("per_gpu_train_batch_size")) {
    throw InputError("--per_gpu_train_batch_size and --global_batch_size are both given; keep one");
  }
  if (run.kernels != KernelMode::kAten) options.rank.cuda_error_advice = kKernelFaultAdvice;
  options.rank.memory_advice =
      "lower --per_gpu_train_batch_size and raise --gradient_accumulation_steps to match, lower "
      "--per_gpu_eval_batch_size, or use --gradient_checkpointing or --precision=bf16";
  NliOptions nli = NliOptionsFromFlags(command_line);
  nli.build = BuildCommit();
  nli.download_only = absl::GetFlag(FLAGS_download_only);
  if (nli.download_only) {
    options.in_place_of_training = [nli](const LaunchPlan&) {
      LogProgress("=> " + OpenModel(nli).name + " is ready to use offline");
    };
    return nullptr;
  }
  if (const std::optional<PredictOptions> predict = QuestionsFromFlags(command_line, nli)) {
    command_line.NoteIdle(command_line.Flags(0, kAnswers), "in a prediction");
    options.in_place_of_training = std::bind_front(RunPrediction, options, nli, *predict);
    return nullptr;
  }

  NoteIdleFlags(command_line, nli, run);
  return std::bind_front(MakeNliTask, Checked(nli, run));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTrainer(
      {"nli", {lockstep::kUsage, {&nli_flags, &question_flags, &script_flags}}, lockstep::Prepare},
      argc, argv);
}
