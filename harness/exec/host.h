// The state of the simulated host, which the parts of the executor share.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "harness/exec/callbacks.h"
#include "harness/exec/dotnet_host.h"
#include "harness/exec/finalizer_thread.h"
#include "harness/exec/gpu.h"
#include "harness/exec/ledger.h"
#include "harness/exec/library.h"
#include "harness/exec/loans.h"
#include "harness/exec/operators.h"
#include "harness/exec/process_guard.h"
#include "harness/exec/run.h"
#include "harness/exec/runtime.h"
#include "harness/exec/sample_files.h"
#include "harness/program/program.h"

namespace bindsan {

struct Host {
  Host(const Api& model, const std::string& library_path, const fs::path& scratch, Position& where)
      : api(model),
        binding(library_path),
        gpu(model.device, library_path),
        library(model, library_path),
        runtime(model, library_path),
        files(model, runtime, scratch),
        callbacks(*this),
        position(where) {
    if (model.front_end == FrontEnd::Schemas) operators.emplace(*this);
    if (model.front_end == FrontEnd::Assembly) dotnet.emplace(*this);
  }

  // Records a breach of contract by `function`. Only the first of a run counts.
  template <typename... Args>
  Fault& accuse(const char* kind, int function, fmt::format_string<Args...> summary,
                Args&&... args) {
    if (!run.fault) {
      run.fault = {.kind = kind,
                   .function = function,
                   .summary = fmt::format(summary, std::forward<Args>(args)...),
                   .call = position.call,
                   .breaks_contract = true};
    }
    return *run.fault;
  }

  // The same, for what it has done with one of its arguments.
  template <typename... Args>
  void accuse(const char* kind, int function, const Param& param,
              fmt::format_string<Args...> summary, Args&&... args) {
    if (!run.fault)
      accuse(kind, function, summary, std::forward<Args>(args)...).detail = param.name;
  }

  const std::string& name_of(int function) const { return api.functions[function].name; }

  const Api& api;
  std::string binding;  // Its path.
  Gpu gpu;
  Library library;
  ProcessGuard process;
  Runtime runtime;
  SampleFiles files;
  Ledger ledger;
  Loans loans;
  Callbacks callbacks;
  FinalizerThread finalizer;
  FinalizerThread bystander;  // Makes no call that could fail, so it must never see an error.
  Position& position;
  std::optional<Operators> operators;  // If functions are called by their schemas.
  std::optional<DotnetHost> dotnet;    // If they are members of an assembly.

  const Program* program = nullptr;  // The one that is running.
  Run run;
  // The function after which this process should run no other program.
  int spoiler = kNone;
  bool has_lost_gpu = false;
  bool is_diagnosing = false;
  bool compares_results = false;
  bool is_misusing = false;          // In the running call of the program.
  bool probes_error_thread = false;  // The next error is first looked for on the other thread.
  int releasing = kNone;             // The ledger entry whose release is under way.
};

}  // namespace bindsan
