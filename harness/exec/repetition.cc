#include "harness/exec/repetition.h"

#include <ranges>

#include "harness/exec/invocation.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {

Repetition::Repetition(Api api, const std::string& library, Program program, size_t repeated_calls,
                       std::string_view sample)
    : api_(std::move(api)),
      program_(std::move(program)),
      first_repeated_(program_.calls.size() - repeated_calls) {
  if (repeated_calls > program_.calls.size()) {
    throw InputError("the program has only {}", counted(program_.calls.size(), "call"));
  }
  api_.runtime.clear();
  api_.device = Device::Cpu;
  for (const Code& file : api_.files.codes | std::views::drop(size_t{kBasicFiles})) {
    write_file(scratch_.path() / file.name, sample);
  }
  host_.emplace(api_, library, scratch_.path(), position_);
  host_->program = &program_;
  host_->loans.start_program(/*protects_pages=*/false);
  make_calls(0, first_repeated_);
}

void Repetition::make_calls(size_t first, size_t end) {
  Run& run = host_->run;
  run.calls.assign(program_.calls.size(), {});
  run.features.clear();
  for (size_t i = first; i < end; ++i) {
    position_.call = static_cast<int>(i);
    invoke(*host_, program_.calls[i]);
    if (run.calls[i].outcome == Outcome::Ok && !run.fault) continue;
    std::string_view cause = "a handle that it needs is gone, or an argument is too large";
    if (run.calls[i].outcome == Outcome::Error) cause = first_line(run.latest_error.text.view());
    throw InputError("call {}, of {}, fails: {}", i + 1, host_->name_of(program_.calls[i].function),
                     run.fault ? run.fault->summary : cause);
  }
}

void Repetition::run() {
  const int first_entry = host_->ledger.size();
  const int first_loan = host_->loans.size();
  make_calls(first_repeated_, program_.calls.size());
  release_all(*host_, first_entry, first_loan);
}

}  // namespace bindsan
