#include "trainers/engine/console.h"

#include "absl/strings/str_format.h"
#include "distributed/base/log.h"

namespace lockstep {
namespace {

// A run is loader-bound if it waits for data this share of the time, for this long on end.
constexpr double kStarvedShare = 0.25;
constexpr double kStarvedSeconds = 30;

}  // namespace

void Console::AfterUpdate(int64_t step) {
  bar_.Describe(absl::StrFormat("epoch %d/%d", EpochOf(step, length_.steps_per_epoch) + 1,
                                EpochOf(length_.total_steps, length_.steps_per_epoch) + 1),
                note_);
  bar_.Advance();
}

void Console::Flush() {
  for (const std::string& line : std::exchange(held_, {})) LogProgress(line);
}

void Console::Show(const Progress& progress, const Meters::Throughput& throughput,
                   const std::string& line) {
  note_ = absl::StrFormat("loss %.4f  lr %.2g  %.0f/s", progress.loss.now, progress.lr,
                          throughput.samples_per_s);
  if (TerminalColumns() == 0) held_.push_back(line);
  if (!OutputIsBlocked()) Flush();
  starved_seconds_ =
      throughput.data_wait > kStarvedShare ? starved_seconds_ + throughput.seconds : 0;
  if (starved_seconds_ < kStarvedSeconds || std::exchange(warned_, true)) return;
  LogJobWarning(absl::StrFormat(
      "%.0f%% of the time goes to waiting for data; raise --workers if cores are idle, or "
      "pack the images into shards, and shrink them, with //tools:pack",
      100 * throughput.data_wait));
}

}  // namespace lockstep
