#include "trainers/engine/progress.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"

namespace lockstep {
namespace {

double Seconds(Meters::Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

std::string Progress::Position() const {
  const int width = static_cast<int>(std::to_string(steps_per_epoch).size());
  return absl::StrFormat("[%*d/%d]", width, step - epoch() * steps_per_epoch, steps_per_epoch);
}

std::string Progress::TimeAndLoss() const {
  return absl::StrFormat("\tTime %6.3f (%6.3f)\tData %6.3f (%6.3f)\tLoss %.4e (%.4e)", seconds.now,
                         seconds.mean, data_seconds.now, data_seconds.mean, loss.now, loss.mean);
}

std::string Progress::Line() const {
  return absl::StrFormat("Epoch: [%d]%s%s", epoch(), Position(), TimeAndLoss());
}

void Meters::Add(const Update& update) {
  last_ = update;
  if (epoch_.updates == 0) epoch_.weighted_values = at::zeros_like(update.values);
  epoch_.weighted_values.add_(update.values, update.examples);
  for (Totals* totals : {&epoch_, &unread_}) {
    ++totals->updates;
    totals->examples += update.examples;
    totals->seconds += Seconds(update.time);
    totals->data_seconds += Seconds(update.data_time);
  }
}

Meters::Throughput Meters::Read(Progress& progress, double idle_seconds) {
  const at::Tensor values =
      at::stack({last_.values, epoch_.weighted_values / epoch_.examples}).cpu();
  const auto rows = values.accessor<double, 2>();
  progress.seconds = {Seconds(last_.time), epoch_.seconds / epoch_.updates};
  progress.data_seconds = {Seconds(last_.data_time), epoch_.data_seconds / epoch_.updates};
  progress.loss = {rows[0][0], rows[1][0]};
  for (int64_t i = 1; i < values.size(1); ++i)
    progress.statistics.push_back({rows[0][i], rows[1][i]});
  const Totals unread = std::exchange(unread_, {});
  return {unread.examples / unread.seconds, std::min(idle_seconds / unread.seconds, 1.0),
          unread.seconds};
}

}  // namespace lockstep
