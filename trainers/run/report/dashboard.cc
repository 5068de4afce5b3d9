#include "trainers/run/report/dashboard.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "distributed/base/log.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kRefreshInterval(30);
constexpr size_t kLongestSetting = 300;

constexpr char kStyle[] = R"(
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 1100px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.6em; border-bottom: 1px solid #8884 }
section { display: flex; flex-wrap: wrap; gap: 1em; margin: 1em 0; align-items: flex-start }
figure { margin: 0; width: 112px; font-size: 12px; overflow-wrap: anywhere }
figure.chart { width: 340px; font-size: inherit }
figure.query { margin-right: 1.5em; font-weight: bold }
img { width: 112px; height: 112px; display: block }
text { font-size: 11px; fill: #888 }
.grid { stroke: #8884 }
.line { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round }
.answer { font-size: 1.15em; margin: .3em 0 }
.answer::first-letter { text-transform: uppercase }
pre { padding: .6em 1em; background: #8882; overflow-x: auto }
details { margin: 1.5em 0 }
summary { cursor: pointer; font-weight: bold }
.matrix td { text-align: right; padding: .2em .5em; min-width: 1.6em }
.matrix th { padding: .2em .5em; font-weight: normal }
.matrix tr:first-child th + th { writing-mode: vertical-rl; text-align: right; vertical-align: middle }
table { border-collapse: collapse; margin: 1em 0 }
th, td { padding: .2em .8em; text-align: left; vertical-align: top; border-bottom: 1px solid #8882 }
td { max-width: 26em; overflow-wrap: break-word }
)";

std::map<std::string, double> Scalars(const Value& line) {
  std::string prefix = line.Or("name", line.At("kind")).AsString() + "/";
  // An evaluation set may be named as the training curves are.
  if (line.At("kind").AsString() == "eval" && prefix.starts_with("train/"))
    prefix = "eval/" + prefix;
  std::map<std::string, double> scalars;
  for (const auto& [key, value] : line.AsDict()) {
    const std::string& name = key.AsString();
    const bool is_number = value.If<double>() != nullptr || value.If<int64_t>() != nullptr;
    if (is_number && name != "step" && name != "epoch" && name != "count" &&
        std::isfinite(value.AsNumber())) {
      scalars[prefix + name] = value.AsNumber();
    }
  }
  return scalars;
}

}  // namespace

Dashboard::Dashboard(const std::filesystem::path& folder, Value config,
                     const std::vector<Value>& history, int64_t step, const ModelUse& use)
    : path_(folder / "report.html"),
      config_(std::move(config)),
      events_(folder, step + 1),
      step_(step),
      outcome_(use) {
  for (const Value& line : history) {
    outcome_.Add(line);
    for (const auto& [tag, value] : Scalars(line))
      series_[tag].push_back({line.At("step").AsNumber(), value});
  }
  Refresh();
}

void Dashboard::Add(const Value& line) {
  step_ = line.At("step").AsInt();
  outcome_.Add(line);
  for (const auto& [tag, value] : Scalars(line)) {
    series_[tag].push_back({static_cast<double>(step_), value});
    events_.AddScalar(tag, step_, value);
  }
  events_.Flush();
  if (std::chrono::steady_clock::now() - refreshed_ > kRefreshInterval) Refresh();
}

void Dashboard::Refresh(const std::string& ending) {
  refreshed_ = std::chrono::steady_clock::now();
  const std::string title =
      absl::StrCat(config_.At("trainer").AsString(), ": ", path_.parent_path().string());
  Html head = Html::Element("meta", "", {{"charset", "utf-8"}}) + Html::Element("title", title) +
              Html::Element("style", kStyle);
  if (ending.empty())
    head += Html::Element(
        "meta", "",
        {{"http-equiv", "refresh"}, {"content", absl::StrCat(kRefreshInterval.count())}});
  Html body =
      Html::Element("h1", title) + Answer() +
      Html::Element("p", ending.empty() ? absl::StrCat("last heard of at step ", step_) : ending);
  body += examples_ + Curves() +
          Html::Element("details", Html::Element("summary", "Settings") +
                                       Html::Element("section", Settings()));
  try {
    WriteAtomically(
        path_, "<!doctype html>\n" +
                   Html::Element("html", Html::Element("head", head) + Html::Element("body", body),
                                 {{"lang", "en"}})
                       .markup());
  } catch (const std::runtime_error& error) {
    LogWarning(error.what());
  }
}

Html Dashboard::Answer() const {
  const auto [sentences, command] = outcome();
  Html html;
  for (const std::string& sentence : sentences)
    html += Html::Element("p", sentence, {{"class", "answer"}});
  return command.empty() ? html : html + Html::Element("pre", command);
}

// The sets of an evaluation, and the rates of a sweep, share a chart for each measure.
Html Dashboard::Curves() const {
  std::map<std::string, std::vector<Curve>> scores;
  Html first, rest;
  const bool sweeps = std::ranges::any_of(
      series_, [](const auto& each) { return each.first.starts_with("val/lr="); });
  for (const auto& [tag, points] : series_) {
    if (tag.starts_with("train/")) {
      (tag == "train/loss" ? first : rest) += Chart(tag, {{tag, points}});
    } else if (!sweeps || (tag.starts_with("val/lr=") && !tag.ends_with("/lr"))) {
      scores[tag.substr(tag.rfind('/') + 1)].push_back({tag, points});
    }
  }
  for (const auto& [measure, curves] : scores)
    (measure == "loss" || std::ranges::count(kMeasures, measure, &Measure::key) > 0 ? first
                                                                                    : rest) +=
        Chart(measure, curves);
  Html html;
  if (!first.markup().empty())
    html += Html::Element("h2", "Curves") + Html::Element("section", first);
  if (!rest.markup().empty())
    html += Html::Element("details",
                          Html::Element("summary", "More curves") + Html::Element("section", rest));
  return html;
}

Html Dashboard::Settings() const {
  Html tables;
  for (const auto& [part, entries] : config_.AsDict()) {
    if (entries.If<Value::Dict>() == nullptr) continue;
    std::vector<std::vector<std::string>> rows = {{part.AsString(), ""}};
    for (const auto& [name, value] : entries.AsDict()) {
      const std::string text = TextOf(value);
      if (text.empty()) continue;
      rows.push_back({name.AsString(), text.size() > kLongestSetting
                                           ? text.substr(0, kLongestSetting) + "..."
                                           : text});
    }
    tables += Html::Table(rows);
  }
  return tables;
}

}  // namespace lockstep
