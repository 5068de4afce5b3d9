#include "trainers/run/report/html.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/printable.h"

namespace lockstep {
namespace {

constexpr size_t kMostPoints = 300;
// The plot within a picture of 340 by 170.
constexpr double kLeft = 66, kRight = 332, kTop = 8, kBottom = 148;

std::vector<Point> Thinned(const std::vector<Point>& points) {
  const size_t count = std::min(kMostPoints, points.size());
  std::vector<Point> means(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = i * points.size() / count;
    const size_t end = (i + 1) * points.size() / count;
    means[i].step = points[end - 1].step;
    for (size_t j = begin; j < end; ++j)
      means[i].value += points[j].value / static_cast<double>(end - begin);
  }
  return means;
}

// From `low`..`high` to `from`..`to`.
double Scale(double value, double low, double high, double from, double to) {
  return from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}

Html Label(const std::string& text, double x, double y, const char* anchor) {
  return Html::Element("text", text,
                       {{"x", absl::StrCat(x)}, {"y", absl::StrCat(y)}, {"text-anchor", anchor}});
}

}  // namespace

Html Html::Text(std::string_view text) {
  Html html;
  html.markup_ = absl::StrReplaceAll(
      EscapeInvalidUtf8(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
  return html;
}

Html Html::Element(const char* name, const Html& content, const Attributes& attributes) {
  Html html;
  html.markup_ = absl::StrCat("<", name);
  for (const auto& [key, value] : attributes)
    absl::StrAppend(&html.markup_, " ", key, "=\"", Text(value).markup_, "\"");
  html.markup_ += ">";
  const bool is_void = name == std::string_view("img") || name == std::string_view("meta");
  if (!is_void) absl::StrAppend(&html.markup_, content.markup_, "</", name, ">");
  return html;
}

Html Html::Table(const std::vector<std::vector<std::string>>& rows) {
  Html body;
  for (const std::vector<std::string>& row : rows) {
    Html cells;
    for (const std::string& cell : row) cells += Element(&row == &rows.front() ? "th" : "td", cell);
    body += Element("tr", cells);
  }
  return Element("table", body);
}

Html Html::Png(std::string_view bytes, const std::string& title) {
  return Element("img", "",
                 {{"src", "data:image/png;base64," + absl::Base64Escape(bytes)},
                  {"alt", title},
                  {"title", title}});
}

Html Chart(const std::string& title, const std::vector<Point>& points) {
  if (points.empty()) return {};
  const std::vector<Point> shown = Thinned(points);
  const auto [lowest, highest] = std::ranges::minmax(shown, {}, &Point::value);
  Html picture;
  for (const double share : {0.0, 0.5, 1.0}) {
    const double y = Scale(share, 0, 1, kBottom, kTop);
    picture += Html::Element(
        "path", "", {{"class", "grid"}, {"d", absl::StrCat("M", kLeft, " ", y, "H", kRight)}});
    picture += Label(absl::StrFormat("%.4g", Scale(share, 0, 1, lowest.value, highest.value)),
                     kLeft - 6, y + 4, "end");
  }
  picture += Label(absl::StrFormat("step %.0f", shown.front().step), kLeft, kBottom + 17, "start");
  picture += Label(absl::StrFormat("%.0f", shown.back().step), kRight, kBottom + 17, "end");
  std::string line;
  for (const Point& point : shown) {
    absl::StrAppendFormat(&line, "%s%.1f %.1f", line.empty() ? "M" : "L",
                          Scale(point.step, shown.front().step, shown.back().step, kLeft, kRight),
                          Scale(point.value, lowest.value, highest.value, kBottom, kTop));
  }
  picture += Html::Element("path", "",
                           {{"class", shown.size() > 1 ? "line" : "line dot"}, {"d", line + "h0"}});
  return Html::Element(
      "figure",
      Html::Element("figcaption",
                    Html::Text(title + " ") +
                        Html::Element("b", absl::StrFormat("%.4g", points.back().value))) +
          Html::Element("svg", picture, {{"viewBox", "0 0 340 170"}}),
      {{"class", "chart"}});
}

}  // namespace lockstep
