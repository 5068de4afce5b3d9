#include "trainers/run/report/page.h"

#include <chrono>
#include <string>

#include "absl/strings/str_cat.h"
#include "trainers/run/report/html.h"

namespace lockstep {
namespace {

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

}  // namespace

std::string Page(const std::string& title, const Html& body, std::chrono::seconds refresh) {
  Html head = Html::Element("meta", "", {{"charset", "utf-8"}}) + Html::Element("title", title) +
              Html::Element("style", kStyle);
  if (refresh.count() > 0)
    head += Html::Element("meta", "",
                          {{"http-equiv", "refresh"}, {"content", absl::StrCat(refresh.count())}});
  const Html all =
      Html::Element("head", head) + Html::Element("body", Html::Element("h1", title) + body);
  return "<!doctype html>\n" + Html::Element("html", all, {{"lang", "en"}}).markup();
}

}  // namespace lockstep
