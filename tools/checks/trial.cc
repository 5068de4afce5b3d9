#include "tools/checks/trial.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <torch/types.h>

#include <csignal>
#include <fstream>
#include <numeric>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "models/weights/state_dict.h"
#include "models/weights/weights_file.h"
#include "tools/support/programs.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kQuotedBytes = 1500;

pid_t Start(std::vector<std::string> arguments, const fs::path& log) {
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  errno = posix_spawn(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  const std::string error = errno != 0 ? LastSystemError() : "";
  posix_spawn_file_actions_destroy(&actions);
  if (!error.empty()) throw std::runtime_error("cannot start " + arguments[0] + ": " + error);
  return pid;
}

constexpr int64_t kWindow = 6;  // Of updates.

// The checkpoint's weights, and the optimizer's running mean of their gradients, each as one
// vector.
struct Saved {
  explicit Saved(const Trial& trial) {
    const WeightsFile file(trial.folder / "checkpoint.pth.tar");
    std::vector<at::Tensor> all_weights;
    const char* const model = file.content().Find("student") != nullptr ? "student" : "state_dict";
    for (const auto& [name, tensor] : file.content().At(model).AsDict()) {
      if (!name.AsString().ends_with("weight")) continue;
      all_weights.push_back(Restore(tensor.AsTensor()).flatten());
    }
    weights = at::cat(all_weights);
    std::vector<at::Tensor> all_gradients;
    for (const auto& [number, state] : file.content().At("optimizer").At("state").AsDict()) {
      const char* const key = state.Find("exp_avg") != nullptr ? "exp_avg"
                              : state.Find("mu") != nullptr    ? "mu"
                                                               : "momentum_buffer";
      all_gradients.push_back(Restore(state.At(key).AsTensor()).flatten());
    }
    gradients = at::cat(all_gradients);
  }

  at::Tensor weights;
  at::Tensor gradients;
};

double Norm(const at::Tensor& x) { return x.to(at::kDouble).norm().item<double>(); }

std::pair<double, double> EarlyAndLateLoss(const Trial& trial) {
  // MoCo's first loss is against a random queue, and lower than the next.
  const std::vector<double> losses = trial.Column("loss");
  return {std::reduce(losses.begin() + 1, losses.begin() + 1 + kWindow) / kWindow,
          std::reduce(losses.end() - kWindow, losses.end()) / kWindow};
}

// Conditions are written so that a NaN fails them.
void Require(bool right, const std::string& findings, const Trial& trial, const Trial& reference) {
  if (right) return;
  throw std::runtime_error(absl::StrCat(findings, ". The losses are ",
                                        absl::StrJoin(trial.Column("loss"), " "), ", against ",
                                        absl::StrJoin(reference.Column("loss"), " ")));
}

}  // namespace

std::vector<double> Trial::Column(std::string_view field) const {
  std::vector<double> column;
  for (const Value& line : train_lines) column.push_back(line.At(field).AsNumber());
  return column;
}

Trials::Trials(std::chrono::seconds limit) : limit_(limit) {
  std::string pattern = fs::temp_directory_path() / "gpu_check.XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::runtime_error("cannot create " + pattern + ": " + LastSystemError());
  folder_ = pattern;
}

Trials::~Trials() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Trials::RunStage(const std::string& trainer, const fs::path& run_folder,
                             const Flags& flags) const {
  Flags arguments = {ProgramPath(trainer), "--output_dir", run_folder, "--resume=auto", "-p1"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const auto deadline = std::chrono::steady_clock::now() + limit_;
  const auto out_of_time = [&] { return std::chrono::steady_clock::now() > deadline; };
  const pid_t pid = Start(arguments, folder_ / "log");
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (out_of_time()) kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::string output = FileText(folder_ / "log");
  if (status == 0 && output.find("stray CUDA context") == std::string::npos) return output;
  throw std::runtime_error(trainer + (out_of_time() ? " ran out of time" : " failed") + ":\n" +
                           output.substr(output.size() - std::min(kQuotedBytes, output.size())));
}

const Trial& Trials::Run(const std::string& trainer, const std::vector<Flags>& stages) {
  if (const auto done = done_.find({trainer, stages}); done != done_.end()) return done->second;
  Trial trial{.folder = folder_ / std::to_string(++started_)};
  for (const Flags& flags : stages) trial.output += RunStage(trainer, trial.folder, flags);
  std::ifstream metrics(trial.folder / "metrics.jsonl");
  for (std::string line; std::getline(metrics, line);) {
    Value fields = ParseJson(line).value();
    if (fields.At("kind").AsString() == "train") trial.train_lines.push_back(std::move(fields));
  }
  return done_[{trainer, stages}] = std::move(trial);
}

std::string RequireAgreement(const Trial& trial, const Trial& reference, Bounds bounds) {
  const at::Tensor losses = at::tensor(trial.Column("loss"), at::kDouble);
  const at::Tensor expected = at::tensor(reference.Column("loss"), at::kDouble);
  Require(losses.sizes() == expected.sizes(), "updates are missing", trial, reference);
  const auto loss_error = (losses / expected - 1).abs().max().item<double>();
  const at::Tensor gradients = Saved(reference).gradients;
  const double gradient_error = Norm(Saved(trial).gradients - gradients) / Norm(gradients);
  std::string findings =
      absl::StrFormat("losses differ by %.1e, and gradients by %.1e", loss_error, gradient_error);
  Require(loss_error <= bounds.losses && gradient_error <= bounds.gradients, findings, trial,
          reference);
  return findings;
}

std::string RequireLearning(const Trial& trial, const Trial& reference, const Trial& start) {
  const std::vector<double> scales = trial.Column("loss_scale");
  Require(std::ssize(scales) > 2 * kWindow && scales.back() == scales.end()[-kWindow],
          "the loss scale did not settle: " + absl::StrJoin(scales, " "), trial, reference);
  const auto [early, late] = EarlyAndLateLoss(trial);
  const auto [reference_early, reference_late] = EarlyAndLateLoss(reference);
  const bool must_fall = reference_late < 0.99 * reference_early;

  const at::Tensor origin = Saved(start).weights;
  const at::Tensor moved = Saved(trial).weights - origin;
  const at::Tensor expected = Saved(reference).weights - origin;
  const double distance = Norm(moved) / Norm(expected);
  const double cosine = moved.dot(expected).item<double>() / Norm(moved) / Norm(expected);
  std::string findings = absl::StrFormat(
      "the loss went from %.3g to %.3g at a scale of %g, and the weights moved %.2f times as far "
      "as in float32, at a cosine of %.2f",
      early, late, scales.back(), distance, cosine);
  Require((late < early || !must_fall) && distance > 0.5 && distance < 2 && cosine > 0.5, findings,
          trial, reference);
  return findings;
}

}  // namespace lockstep
