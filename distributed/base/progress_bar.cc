#include "distributed/base/progress_bar.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "distributed/base/activity.h"
#include "distributed/base/log.h"

namespace lockstep {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr int kWidestBar = 40;

std::string Duration(double seconds) {
  const auto whole = static_cast<int64_t>(std::min(seconds, 1e9));
  if (whole >= 100 * 3600) return absl::StrCat(whole / 86400, " days");
  return absl::StrFormat("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_ != start_) ShowStatusLine("");
}

void ProgressBar::Advance(int64_t count) {
  NoteProgress();
  done_ += count;
  const Clock::time_point now = Clock::now();
  if (now - drawn_ < kRedrawInterval) return;
  drawn_ = now;
  // The last column stays free, since writing to it makes some terminals wrap.
  if (const int columns = TerminalColumns(); columns > 0) {
    ShowStatusLine(Text(columns - 1, std::chrono::duration<double>(now - start_).count()));
  }
}

void ProgressBar::Describe(std::string label, std::string note) {
  label_ = std::move(label);
  note_ = std::move(note);
}

std::string ProgressBar::Text(int columns, double seconds) const {
  if (total_ <= 0) return absl::StrCat(label_, ": ", done_).substr(0, columns);
  const double share = std::min(1.0, static_cast<double>(done_) / total_);
  const std::string head = absl::StrFormat("%s %3d%% ", label_, static_cast<int>(100 * share));
  std::string tail = note_.empty() ? "" : note_ + "  ";
  if (done_ > first_)
    absl::StrAppend(&tail,
                    Duration(seconds * std::max<int64_t>(0, total_ - done_) / (done_ - first_)),
                    " left");
  const int width = std::min(kWidestBar, columns - static_cast<int>(head.size() + tail.size()) - 3);
  if (width < 5) return (head + tail).substr(0, columns);
  const int filled = static_cast<int>(share * width);
  return absl::StrCat(head, "[", std::string(filled, '#'), std::string(width - filled, '.'), "] ",
                      tail);
}

}  // namespace lockstep
