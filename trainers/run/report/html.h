#ifndef LOCKSTEP_TRAINERS_RUN_REPORT_HTML_H_
#define LOCKSTEP_TRAINERS_RUN_REPORT_HTML_H_

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// Markup. Plain text becomes it only by being escaped, so nothing from a user's files is ever run.
class Html {
 public:
  Html() = default;
  static Html Text(std::string_view text);

  // `name` and the attributes' names are the program's own; their values may be any text.
  using Attributes = std::vector<std::pair<const char*, std::string>>;
  static Html Element(const char* name, const Html& content, const Attributes& attributes = {});
  static Html Element(const char* name, std::string_view text, const Attributes& attributes = {}) {
    return Element(name, Text(text), attributes);
  }

  // A table whose first row is its heading. A cell is a text, or markup.
  template <typename Cell = std::string>
  static Html Table(const std::vector<std::vector<Cell>>& rows) {
    Html body;
    for (const std::vector<Cell>& row : rows) {
      Html cells;
      for (const Cell& cell : row) cells += Element(&row == &rows.front() ? "th" : "td", cell);
      body += Element("tr", cells);
    }
    return Element("table", body);
  }
  static Html Png(std::string_view bytes, const std::string& title);

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) { return first += second; }

  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

struct Point {
  double step;
  double value;
};

struct Curve {
  std::string name;
  std::vector<Point> points;
};

// A line chart in SVG, with a legend if it has several curves. A long one is drawn as the means of
// a few hundred runs of points. Returns nothing for single points or a constant.
Html Chart(const std::string& title, std::vector<Curve> curves);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_REPORT_HTML_H_
