#include "harness/trend/history.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <map>
#include <set>

#include "harness/support/error.h"
#include "harness/support/json_file.h"
#include "harness/support/statistics.h"

namespace bindsan {
namespace {

struct Result {
  std::string name;
  std::vector<double> repetitions;
  std::optional<double> reported_median;  // For a file that has only aggregates.
};

struct File {
  std::string path;
  std::string date;
  std::time_t time = 0;
  std::string hardware;
  std::vector<Result> results;
  std::string failure;
};

// A GPU's passes are launched by the CPU, so both count. The name of the host does not, since CI
// makes a new one for each run.
std::string describe_hardware(const Json& context) {
  std::vector<std::string> parts;
  if (context.contains("card")) parts.push_back(context["card"]);
  parts.push_back(context.value("cpu", "a CPU"));
  for (const Json& cache : context.value("caches", Json::array())) {
    if (cache.at("level") > 1) {
      parts.push_back(fmt::format("L{} {} KiB", cache["level"].get<int>(),
                                  cache.at("size").get<size_t>() >> 10));
    }
  }
  parts.push_back(fmt::format("{} cores", context.at("num_cpus").get<int>()));
  if (context.contains("threads"))
    parts.push_back(context["threads"].get<std::string>() + " threads");
  return fmt::to_string(fmt::join(parts, ", "));
}

std::time_t parse_date(const std::string& date) {
  std::tm parts{};
  if (strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts) == nullptr) {
    throw InputError("'{}' is not a date such as 2027-01-31T12:00:00+00:00", date);
  }
  const long offset = parts.tm_gmtoff;
  return timegm(&parts) - offset;
}

// Google Benchmark writes NaN and Infinity, as for the variation of a counter that is zero.
std::string as_strict_json(std::string_view text) {
  constexpr auto kWords = std::to_array<std::string_view>({"NaN", "-NaN", "Infinity", "-Infinity"});
  std::string strict;
  for (bool is_in_string = false; !text.empty();) {
    const auto* word = std::ranges::find_if(
        kWords, [&](std::string_view each) { return !is_in_string && text.starts_with(each); });
    const std::string_view next =
        word != kWords.end() ? *word : text.substr(0, text.front() == '\\' ? 2 : 1);
    strict += word != kWords.end() ? "null" : next;
    is_in_string = is_in_string != (next == "\"");
    text.remove_prefix(next.size());
  }
  return strict;
}

double rate_of(const Json& run) {
  static const std::map<std::string, double> units = {
      {"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}};
  const auto number = [&](const char* key) -> double {
    return run.at(key).is_null() ? NAN : run[key].get<double>();
  };
  const double rate = run.contains("items_per_second")
                          ? number("items_per_second")
                          : units.at(run.at("time_unit")) / number("real_time");
  if (!std::isfinite(rate) || rate <= 0) throw InputError("{} has no speed", run.at("name").dump());
  return rate;
}

File parse_file(const Json& json) {
  const Json& context = json.at("context");
  File file{.date = context.at("date"),
            .time = parse_date(context.at("date")),
            .hardware = describe_hardware(context)};
  std::map<std::string, size_t> indices;
  for (const Json& run : json.at("benchmarks")) {
    const std::string name = run.value("run_name", run.at("name").get<std::string>());
    const bool is_aggregate = run.value("run_type", "") == "aggregate";
    if (run.value("error_occurred", false)) {
      file.failure = fmt::format("{} has failed: {}", name, run.value("error_message", ""));
    } else if (!run.value("skipped", false) &&
               (!is_aggregate || run.at("aggregate_name") == "median")) {
      const auto [index, is_new] = indices.emplace(name, file.results.size());
      Result& result =
          is_new ? file.results.emplace_back(Result{.name = name}) : file.results[index->second];
      if (is_aggregate) {
        result.reported_median = rate_of(run);
      } else {
        result.repetitions.push_back(rate_of(run));
      }
    }
  }
  if (file.results.empty() && file.failure.empty()) throw InputError("it has no results");
  return file;
}

Measurement measure(const File& file, const Result& result) {
  const std::vector<double>& rates = result.repetitions;
  const double rate = rates.empty() ? *result.reported_median : median(rates);
  std::vector<double> deviations = {};
  deviations.reserve(rates.size());
  for (const double each : rates) deviations.push_back(std::abs(std::log(each / rate)));
  // From the median deviation to the standard one, and from that to the error of a median.
  constexpr double kScale = 1.4826 * 1.2533;
  const double error = rates.empty() ? 0 : kScale * median(deviations) / std::sqrt(rates.size());
  return {.file = file.path, .date = file.date, .rate = rate, .error = error};
}

}  // namespace

History read_history(const std::vector<fs::path>& paths) {
  std::vector<File> files;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    File file = read_json_text(as_strict_json(read_text_file(path)), path,
                               "the output of Google Benchmark", parse_file);
    file.path = path;
    if (seen.insert(fs::canonical(path)).second) files.push_back(std::move(file));
  }
  std::ranges::stable_sort(files, {}, &File::time);
  const File& newest = files.back();
  if (!newest.failure.empty()) throw InputError("{}: {}", newest.path, newest.failure);

  History history{.newest_file = newest.path, .newest_hardware = newest.hardware};
  std::map<std::pair<std::string, std::string>, size_t> indices;
  for (const File& file : files) {
    for (const Result& result : file.results) {
      const auto [index, is_new] =
          indices.emplace(std::pair(file.hardware, result.name), history.series.size());
      if (is_new) history.series.push_back({.hardware = file.hardware, .name = result.name});
      history.series[index->second].runs.push_back(measure(file, result));
    }
  }
  std::ranges::stable_sort(history.series, {}, &Series::hardware);
  return history;
}

}  // namespace bindsan
