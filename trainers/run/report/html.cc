#include "trainers/run/report/html.h"

#include <algorithm>
#include <cmath>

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

Html Html::Png(std::string_view bytes, const std::string& title) {
  return Element("img", "",
                 {{"src", "data:image/png;base64," + absl::Base64Escape(bytes)},
                  {"alt", title},
                  {"title", title}});
}

Html Chart(const std::string& title, std::vector<Curve> curves) {
  std::erase_if(curves, [](const Curve& curve) { return curve.points.size() < 2; });
  if (curves.empty()) return {};
  const double latest = curves[0].points.back().value;
  std::vector<Point> all;
  for (Curve& curve : curves) {
    curve.points = Thinned(curve.points);
    all.insert(all.end(), curve.points.begin(), curve.points.end());
  }
  const auto [lowest, highest] = std::ranges::minmax(all, {}, &Point::value);
  const auto [first, last] = std::ranges::minmax(all, {}, &Point::step);
  if (highest.value - lowest.value <= 1e-12 * std::abs(highest.value)) return {};
  Html picture;
  for (const double share : {0.0, 0.5, 1.0}) {
    const double y = Scale(share, 0, 1, kBottom, kTop);
    picture += Html::Element(
        "path", "", {{"class", "grid"}, {"d", absl::StrCat("M", kLeft, " ", y, "H", kRight)}});
    picture += Label(absl::StrFormat("%.4g", Scale(share, 0, 1, lowest.value, highest.value)),
                     kLeft - 6, y + 4, "end");
  }
  picture += Label(absl::StrFormat("step %.0f", first.step), kLeft, kBottom + 17, "start");
  picture += Label(absl::StrFormat("%.0f", last.step), kRight, kBottom + 17, "end");
  Html legend;
  for (size_t i = 0; i < curves.size(); ++i) {
    const std::string colour =
        absl::StrCat("color: hsl(", (212 + 360 * i / curves.size()) % 360, " 65% 48%)");
    std::string line;
    for (const Point& point : curves[i].points) {
      absl::StrAppendFormat(&line, "%s%.1f %.1f", line.empty() ? "M" : "L",
                            Scale(point.step, first.step, last.step, kLeft, kRight),
                            Scale(point.value, lowest.value, highest.value, kBottom, kTop));
    }
    picture += Html::Element("path", "", {{"class", "line"}, {"style", colour}, {"d", line}});
    legend += Html::Element("span", curves[i].name + " ", {{"style", colour}});
  }
  const Html caption = curves.size() > 1 ? Html::Text(title)
                                         : Html::Text(curves[0].name + " ") +
                                               Html::Element("b", absl::StrFormat("%.4g", latest));
  return Html::Element("figure",
                       Html::Element("figcaption", caption) +
                           Html::Element("svg", picture, {{"viewBox", "0 0 340 170"}}) +
                           (curves.size() > 1 ? Html::Element("small", legend) : Html()),
                       {{"class", "chart"}});
}

}  // namespace lockstep
