#include "trainers/vision/eval/class_scores.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "trainers/data/image/codecs/encode.h"
#include "trainers/data/image/image_loader.h"

namespace lockstep {
namespace {

constexpr int kThumbnailSide = 96;
constexpr size_t kMostMistakes = 16;
constexpr size_t kMostClasses = 30;
constexpr size_t kMostLines = 5;

std::string Percent(int64_t part, int64_t whole) {
  return whole == 0 ? "" : absl::StrFormat("%.1f%%", 100.0 * part / whole);
}

}  // namespace

Html Thumbnail(const ImageSource& source, int64_t sample, const std::string& caption,
               const char* kind) {
  const ImageBatch batch =
      ImageLoader(source, {.views = {{.short_side = kThumbnailSide}}, .side = kThumbnailSide},
                  InOrder({sample}, 1))
          .Next()
          .value();
  return Html::Element(
      "figure",
      Html::Png(EncodePng(batch.pixels.get(), {kThumbnailSide, kThumbnailSide}, /*hasty=*/true),
                source.name(sample)) +
          Html::Element("figcaption", caption),
      {{"class", kind}});
}

void ClassScores::Add(const Prediction& prediction) {
  ++counts_[prediction.label].labelled;
  ++counts_[prediction.predicted].predicted;
  ++confusion_[{prediction.label, prediction.predicted}];
  if (prediction.label == prediction.predicted) {
    ++counts_[prediction.label].right;
  } else if (std::isfinite(prediction.probability)) {
    mistakes_.emplace(prediction.probability, prediction);
    if (mistakes_.size() > kMostMistakes) mistakes_.erase(std::prev(mistakes_.end()));
  }
}

std::string ClassScores::NameOf(int64_t label) const {
  return label < std::ssize(classes_) ? classes_[label] : std::to_string(label);
}

std::vector<int64_t> ClassScores::WorstFirst() const {
  std::vector<int64_t> labels;
  for (const auto& [label, counts] : counts_) {
    if (counts.labelled > 0) labels.push_back(label);
  }
  std::ranges::stable_sort(labels, {}, [&](int64_t label) { return counts_.at(label).recall(); });
  return labels;
}

std::vector<std::string> ClassScores::Lines() const {
  int64_t right = 0, all = 0;
  for (const auto& [label, counts] : counts_) {
    right += counts.right;
    all += counts.labelled;
  }
  if (all == 0) return {};
  std::vector<std::string> lines = {absl::StrFormat("accuracy %.2f%% (%d of %d)%s",
                                                    100.0 * right / all, right, all,
                                                    right < all ? "; the worst classes:" : "")};
  for (const int64_t label : WorstFirst()) {
    const Counts& counts = counts_.at(label);
    if (counts.right == counts.labelled || lines.size() > kMostLines) break;
    std::pair<int64_t, int64_t> commonest;  // Its count, and its class.
    for (auto cell = confusion_.lower_bound({label, 0});
         cell != confusion_.end() && cell->first.first == label; ++cell) {
      if (cell->first.second != label && cell->second > commonest.first)
        commonest = {cell->second, cell->first.second};
    }
    lines.push_back(absl::StrFormat("  %s: %d of %d right, and %d taken for %s", NameOf(label),
                                    counts.right, counts.labelled, commonest.first,
                                    NameOf(commonest.second)));
  }
  return lines;
}

Html ClassScores::Confusion() const {
  if (counts_.size() > kMostClasses) {
    std::multimap<int64_t, std::pair<int64_t, int64_t>, std::greater<>> commonest;
    for (const auto& [cell, count] : confusion_) {
      if (cell.first != cell.second) commonest.emplace(count, cell);
    }
    std::vector<std::vector<std::string>> rows = {{"label", "predicted", "images"}};
    for (auto each = commonest.begin(); each != commonest.end() && rows.size() <= kMostClasses;
         ++each) {
      rows.push_back(
          {NameOf(each->second.first), NameOf(each->second.second), std::to_string(each->first)});
    }
    return Html::Table(rows);
  }
  Html heading = Html::Element("th", "label \\ predicted"), body;
  for (const auto& [label, counts] : counts_) {
    heading += Html::Element("th", NameOf(label));
    Html cells = Html::Element("th", NameOf(label));
    for (const auto& [predicted, unused] : counts_) {
      const auto cell = confusion_.find({label, predicted});
      cells += cell == confusion_.end()
                   ? Html::Element("td", "")
                   : Html::Element(
                         "td", std::to_string(cell->second),
                         {{"style",
                           absl::StrFormat(
                               "background: hsl(%d 65%% 50%% / %.2f)", label == predicted ? 212 : 8,
                               0.6 * std::sqrt(1.0 * cell->second / counts.labelled))}});
    }
    body += Html::Element("tr", cells);
  }
  return Html::Element("table", Html::Element("tr", heading) + body, {{"class", "matrix"}});
}

Html ClassScores::Show(const ImageSource& source) const {
  std::vector<std::vector<std::string>> rows = {
      {"class, the worst first", "images", "precision", "recall"}};
  for (const int64_t label : WorstFirst()) {
    if (rows.size() > kMostClasses) break;
    const Counts& counts = counts_.at(label);
    rows.push_back({NameOf(label), std::to_string(counts.labelled),
                    Percent(counts.right, counts.predicted),
                    Percent(counts.right, counts.labelled)});
  }
  Html html =
      Html::Element("h2", "Classes") + Html::Element("section", Html::Table(rows) + Confusion());
  if (mistakes_.empty()) return html;
  Html figures;
  for (const auto& [probability, mistake] : mistakes_) {
    figures += Thumbnail(source, mistake.sample,
                         absl::StrFormat("%s, taken for %s (%.0f%%)", NameOf(mistake.label),
                                         NameOf(mistake.predicted), 100 * probability),
                         "mistake");
  }
  return html + Html::Element("h2", "The most confident mistakes") +
         Html::Element("section", figures);
}

}  // namespace lockstep
