#include "harness/trend/chart.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <sstream>
#include <utility>

#include "harness/support/text.h"

namespace bindsan {
namespace {

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { max-width: 1200px; margin: 2em auto; padding: 0 1em }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(340px, 1fr)); gap: 1em }
figure { margin: 0; padding: .6em; border: 1px solid #8884; border-radius: 6px; color: #2f74d0 }
figure.slowdown { border-color: #d33; color: #d33 }
figcaption { color: CanvasText; overflow-wrap: anywhere; font-size: 13px }
b { display: block }
polyline { fill: none; stroke: currentColor }
circle { fill: currentColor }
line { stroke: #8884 }
text { fill: #888; font-size: 10px })";

constexpr double kLeft = 50;
constexpr double kWidth = 280;
constexpr double kTop = 10;
constexpr double kHeight = 90;
constexpr size_t kMostPoints = 100;

std::string format_rate(double rate) {
  return rate >= 1000 && rate < 1e18 ? grouped(static_cast<size_t>(rate))
                                     : fmt::format("{:.3g}", rate);
}

pugi::xml_node add(pugi::xml_node parent, const char* tag, const std::string& text = "",
                   const std::map<std::string, double>& numbers = {}) {
  pugi::xml_node node = parent.append_child(tag);
  if (!text.empty()) node.text() = printable(text);
  for (const auto& [name, number] : numbers)
    node.append_attribute(name) = fmt::format("{:.1f}", number);
  return node;
}

void draw_series(pugi::xml_node parent, const Series& series, const Verdict* verdict) {
  const auto runs = std::span(series.runs).last(std::min(kMostPoints, series.runs.size()));
  const pugi::xml_node figure = add(parent, "figure");
  const bool is_slowdown = verdict != nullptr && verdict->is_slowdown;
  if (is_slowdown) pugi::xml_node(figure).append_attribute("class") = "slowdown";
  pugi::xml_node caption = add(figure, "figcaption");
  add(caption, "b", series.name);
  add(caption, "span",
      verdict != nullptr ? (is_slowdown ? "Slower: " : "") + describe(*verdict)
                         : format_rate(runs.back().rate) + "/s");

  // With a margin, so that noise does not fill the chart.
  const auto [slowest, fastest] = std::ranges::minmax(runs, {}, &Measurement::rate);
  const double low = slowest.rate * 0.95;
  const double high = fastest.rate * 1.05;
  const auto y_of = [&](double rate) { return kTop + (kHeight * (high - rate) / (high - low)); };
  pugi::xml_node chart = add(figure, "svg");
  chart.append_attribute("viewBox") = "0 0 340 120";
  for (const double rate : {low, high}) {
    add(chart, "line", "",
        {{"x1", kLeft}, {"x2", kLeft + kWidth}, {"y1", y_of(rate)}, {"y2", y_of(rate)}});
    add(chart, "text", format_rate(rate), {{"y", y_of(rate) + 3}});
  }
  add(chart, "text", runs.front().date.substr(0, 10), {{"x", kLeft}, {"y", 115}});
  add(chart, "text", runs.back().date.substr(0, 10), {{"x", kLeft + kWidth}, {"y", 115}})
      .append_attribute("text-anchor") = "end";
  std::string points;
  for (size_t i = 0; i < runs.size(); ++i) {
    const double x = kLeft + (kWidth * static_cast<double>(i) /
                              static_cast<double>(std::max<size_t>(runs.size() - 1, 1)));
    points += fmt::format("{:.1f},{:.1f} ", x, y_of(runs[i].rate));
    add(add(chart, "circle", "", {{"cx", x}, {"cy", y_of(runs[i].rate)}, {"r", 2.5}}), "title",
        fmt::format("{}/s on {}, in {}", format_rate(runs[i].rate), runs[i].date, runs[i].file));
  }
  add(chart, "polyline").append_attribute("points") = points;
}

}  // namespace

std::string describe(const Verdict& verdict) {
  return fmt::format("{}/s, {:+.1f}% against {}/s, with noise of {:.1f}%",
                     format_rate(verdict.series->runs.back().rate), 100 * verdict.change,
                     format_rate(verdict.usual_rate), 100 * verdict.noise);
}

std::string draw_history(const History& history, const std::vector<Verdict>& verdicts) {
  pugi::xml_document document;
  pugi::xml_node html = add(document.root(), "html");
  html.append_attribute("lang") = "en";
  const pugi::xml_node head = add(html, "head");
  add(head, "title", "Benchmark history");
  add(head, "style", kStyle);
  const pugi::xml_node body = add(html, "body");
  add(body, "h1", "Benchmark history");

  std::map<const Series*, const Verdict*> verdict_of;
  pugi::xml_node section;
  for (const Verdict& verdict : verdicts) {
    verdict_of[verdict.series] = &verdict;
    if (!verdict.is_slowdown) continue;
    if (section.empty()) {
      add(body, "h2", "Slower in " + history.newest_file);
      section = add(body, "section");
    }
    draw_series(section, *verdict.series, &verdict);
  }
  std::string hardware;
  for (const Series& series : history.series) {
    if (std::exchange(hardware, series.hardware) != series.hardware) {
      add(body, "h2", hardware);
      section = add(body, "section");
    }
    draw_series(section, series, verdict_of[&series]);
  }
  std::ostringstream page;
  page << "<!doctype html>\n<meta charset=\"utf-8\">\n";
  document.save(
      page, "",
      pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return page.str();
}

}  // namespace bindsan
