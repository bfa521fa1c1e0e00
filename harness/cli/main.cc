#include <sched.h>
#include <CLI/CLI.hpp>

#include <random>
#include <set>

#include "harness/api/given_files.h"
#include "harness/cli/arguments.h"
#include "harness/cli/assembly_target.h"
#include "harness/cli/commands.h"
#include "harness/cli/watch_options.h"
#include "harness/support/error.h"
#include "harness/support/resource_limits.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

CLI::App* add_command(CLI::App& app, const char* name, const char* description,
                      TargetOptions& target) {
  CLI::App* command = app.add_subcommand(name, description);
  const auto add_repeatable = [&](const char* flag, auto& list, const char* value,
                                  const char* help) {
    command->add_option(flag, list, help)->allow_extra_args(false)->option_text(value);
  };
  add_repeatable("--header", target.sources.headers, "PATH...",
                 "The binding's headers, or a folder of them; repeatable");
  command->add_option("--lib", target.library, "The binding's shared library")->option_text("FILE");
  add_repeatable("-I,--include", target.sources.include_folders, "DIR",
                 "An include folder; repeatable");
  add_repeatable("-D,--define", target.sources.defines, "NAME", "A macro to define; repeatable");
  command
      ->add_option("--profile", target.profile,
                   "The binding's conventions: a built-in profile or a file")
      ->option_text("NAME|FILE");
  return command;
}

void add_source(CLI::App* command, TargetOptions& target) {
  command
      ->add_option("--source", target.implementation,
                   "Infer from this source file, folder or compile_commands.json; repeatable")
      ->allow_extra_args(false)
      ->option_text("PATH");
}

void add_selection(CLI::App* command, Selection& selection) {
  command->add_option("--only", selection.only, "Aim at these functions; repeatable")
      ->allow_extra_args(false)
      ->option_text("PATTERN");
  command->add_option("--skip", selection.skip, "Never call these functions; repeatable")
      ->allow_extra_args(false)
      ->option_text("PATTERN");
}

void add_device(CLI::App* command, Device& device) {
  command
      ->add_option_function<std::string>(
          "--device", [&](const std::string& name) { device = device_named(name); },
          "Where tensors go: cpu (default), stand-in, cuda or cuda-sanitizer")
      ->option_text("NAME");
}

// A folder is a second checkout of the project, with the library in the same place.
fs::path base_library(const fs::path& base, const fs::path& library, const fs::path& project) {
  if (std::error_code missing; !fs::is_directory(base, missing)) return base;
  const fs::path place =
      relative_if_below(fs::absolute(library.empty() ? "/" : library).lexically_normal(),
                        fs::absolute(project / ".").lexically_normal());
  if (place.is_absolute()) {
    throw InputError("{}: --base can be a folder only if --lib lies inside the project",
                     base.string());
  }
  return base / place;
}

void add_files(CLI::App* command, std::vector<fs::path>& files) {
  command->add_option("--file", files, "A model or other data, or a folder of them; repeatable")
      ->allow_extra_args(false)
      ->option_text("PATH");
}

// Also those that are stored in the output folder, and in those which the programs come from.
std::vector<GivenFile> files_for(const std::vector<fs::path>& given, const fs::path& out,
                                 const std::vector<fs::path>& programs) {
  std::vector<GivenFile> files = read_given_files(given);
  std::set<fs::path> folders = {out};
  for (const fs::path& path : programs) {
    const fs::path folder = fs::is_directory(path) ? path : fs::absolute(path).parent_path();
    folders.insert({folder, folder / ".."});
  }
  for (const fs::path& folder : folders) add_stored_files(files, folder);
  return files;
}

int run(int argc, char** argv) {
  CLI::App app("Finds memory-safety bugs in the C layer of tensor bindings.", "bindsan");
  app.set_version_flag("--version", "bindsan " BINDSAN_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit: 0 nothing new, 1 findings, 2 bad input or next to nothing tested, 3 bindsan itself "
      "failed.");
  TargetOptions target;
  RunSettings settings;
  fs::path& out = settings.out;
  const auto add_out = [&](CLI::App* command) {
    command->add_option("--out", out, "Where to keep the results (default: bindsan-out)")
        ->option_text("DIR");
  };

  fs::path baseline;
  const auto add_baseline = [&](CLI::App* command) {
    command->add_option("--baseline", baseline, "The findings that are accepted")
        ->option_text("FILE");
  };

  const auto add_base_and_limits = [&](CLI::App* command) {
    command
        ->add_option("--base", settings.base,
                     "The library before a change, or a checkout in which it is built; only what "
                     "the change broke fails the run")
        ->option_text("PATH");
    command
        ->add_option("--timeout", settings.limits.call_seconds,
                     "How long one call may take (default: 3s)")
        ->transform(as_seconds())
        ->option_text("TIME");
    command
        ->add_option("--memory", settings.limits.mebibytes,
                     "How much a worker may use (default: 1024)")
        ->check(whole_number(1, 1 << 24))
        ->option_text("MIB");
  };

  fs::path assembly;
  const auto add_assembly = [&](CLI::App* command) {
    command
        ->add_option("--assembly", assembly,
                     "Call the binding through this .NET assembly's public API")
        ->option_text("FILE");
  };
  const auto scan_binding = [&] {
    return assembly.empty() ? scan_target(target) : assembly_target(target, assembly);
  };

  fs::path target_file;
  CLI::App* scan =
      add_command(app, "scan", "Show what will be called, and what is skipped and why", target);
  fs::path profile_file;
  scan->add_option("--write-profile", profile_file,
                   "Save the profile, to edit and use with --profile")
      ->option_text("FILE");
  scan->add_option("--write-target", target_file, "Save the target for bindsan-fuzz")
      ->option_text("FILE");

  add_selection(scan, target.selection);
  add_device(scan, target.device);
  add_source(scan, target);
  add_assembly(scan);

  CampaignOptions campaign{.seconds = 60, .jobs = usable_cores(), .seed = std::random_device()()};
  bool exit_zero = false;
  std::vector<fs::path> files;
  CLI::App* fuzz = add_command(app, "fuzz", "Search for bugs", target);
  const CLI::Option* time = fuzz->add_option("--time", campaign.seconds,
                                             "How long to search, such as 30s or 5m (default: 1m)")
                                ->transform(as_seconds())
                                ->option_text("TIME");
  const CLI::Option* runs =
      fuzz->add_option("--runs", campaign.programs, "Stop after this many programs")
          ->check(whole_number(1))
          ->option_text("N");
  fuzz->add_option("--jobs", campaign.jobs, "Workers (default: one a core)")
      ->check(whole_number(1, 1024))
      ->option_text("N");
  fuzz->add_option("--seed", campaign.seed, "Seed of the search (default: random)")
      ->check(whole_number(0))
      ->option_text("N");
  add_out(fuzz);
  add_baseline(fuzz);
  add_base_and_limits(fuzz);
  add_selection(fuzz, target.selection);
  add_device(fuzz, target.device);
  add_source(fuzz, target);
  add_files(fuzz, files);
  add_assembly(fuzz);
  fuzz->add_option("--host", settings.hosts,
                   "The host's C# sources, to say which methods reach each finding; repeatable")
      ->option_text("PATH");
  fuzz->add_flag("--prune", campaign.prunes, "Remove the corpus entries that add nothing")
      ->excludes("--only", "--skip");
  fuzz->add_flag("--misuse", campaign.misuse, "Also pass released, null and wrongly typed handles");
  fuzz->add_flag("--exit-zero", exit_zero, "Exit with 0 even if there are findings");

  std::vector<fs::path> programs;
  CLI::App* replay = add_command(app, "replay", "Run saved programs", target);
  add_out(replay);
  add_baseline(replay);
  add_base_and_limits(replay);
  add_device(replay, target.device);
  add_source(replay, target);
  add_files(replay, files);
  add_assembly(replay);
  replay->add_option("PATH", programs, "Programs, or folders of them")->required();

  CLI::App* check = add_command(
      app, "check", "Compare the header with the exports, the runtime and the host", target);
  check
      ->add_option("--host", settings.hosts,
                   "C#, Rust, Python or Fortran sources, or a folder of them; repeatable")
      ->option_text("PATH");
  add_out(check);
  add_baseline(check);

  WatchOptions watching;
  CLI::App* watch = add_command(app, "watch", "Check handle use in a live program", target);
  add_source(watch, target);
  add_out(watch);
  add_baseline(watch);
  add_watch_options(*watch, watching);

  std::vector<fs::path> shards;
  CLI::App* merge = app.add_subcommand("merge", "Join the corpora and findings of several runs");
  merge->add_option("DIR", shards, "Their output folders")->required();
  add_out(merge);
  add_baseline(merge);

  CLI::App* accept = app.add_subcommand("accept", "Put the findings of the last run in a baseline");
  accept->add_option("--out", out, "The results of that run (default: bindsan-out)")
      ->option_text("DIR");
  add_baseline(accept);

  std::vector<fs::path> history;
  double threshold = 5;
  CLI::App* trend = app.add_subcommand("trend", "Chart benchmark results, and fail on a slowdown");
  trend->add_option("FILE", history, "Google Benchmark's JSON files, or folders of them")
      ->required();
  add_out(trend);
  trend->add_option("--threshold", threshold, "The smallest slowdown that counts (default: 5)")
      ->check(CLI::Range(0.0, 100.0))
      ->option_text("PERCENT");

  fs::path config;
  try {
    config = parse_arguments(app, {argv + 1, argv + argc});
  } catch (const CLI::Success& answer) {
    return app.exit(answer);
  }
  target.sources.expand_folders();
  // With no profile, `scan` too tries some calls.
  if (*fuzz || *replay || (*scan && target.profile.empty()))
    require_room_for_workers(*fuzz ? campaign.jobs : 1);
  if (*scan) return scan_command(scan_binding(), profile_file, target_file);
  if (*accept) return accept_command(out, baseline);
  if (*trend) return trend_command(history, out, threshold);
  settings.accepted = read_baseline(baseline);
  if (*merge) return merge_command(shards, settings);
  if (*check) {
    target.may_call = false;
    return check_command(scan_target(target), settings);
  }
  if (*watch) return watch_command(target, settings, watching);
  settings.base = base_library(settings.base, assembly.empty() ? target.library : assembly,
                               config.parent_path());
  settings.names_files = !files.empty();
  std::vector<GivenFile> given = files_for(files, out, programs);
  Target scanned = scan_binding();
  scanned.files = std::move(given);
  if (*replay) return replay_command(scanned, settings, programs);
  if (*runs && !*time) campaign.seconds = CampaignOptions().seconds;
  const ExitCode code = fuzz_command(scanned, settings, campaign);
  return exit_zero ? kNothingFound : code;
}

int fail(ExitCode code, const char* prefix, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "bindsan: %s%s\n", prefix, printable(message).c_str());
  return code;
}

}  // namespace
}  // namespace bindsan

int main(int argc, char** argv) {
  using namespace bindsan;
  try {
    return run(argc, argv);
  } catch (const InputError& error) {
    return fail(kBadInput, "", error.what());
  } catch (const std::system_error& error) {
    const std::string limit = limit_behind(error.code());
    return limit.empty() ? fail(kInternalFailure, "internal failure: ", error.what())
                         : fail(kBadInput, "", limit.c_str());
  } catch (const std::exception& error) {
    return fail(kInternalFailure, "internal failure: ", error.what());
  }
}
