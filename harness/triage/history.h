// For a fault that its program alone does not bring back, since it needs what earlier programs of
// the same process have left: a table that has filled up, a damaged heap, or a running thread.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "harness/triage/evidence.h"

namespace bindsan {

// Those that can be read, of what Runner::history gives.
std::vector<Program> parse_history(const Api& api, std::string_view history);

// The end of a long history, from the start of a program.
std::string_view latest_of(std::string_view history);

// Runs the programs in one fresh process. The number of them after which the fault has come, or
// nothing. Only the last is given time to linger.
std::optional<size_t> run_history(Runner& runner, std::span<const Program> programs,
                                  Request request, const IsWanted& is_wanted);

// The shortest history that was found to bring the fault back every time, as one program.
std::optional<Program> shortest_history(const Api& api, Runner& runner,
                                        std::vector<Program> history, const Request& request,
                                        const IsWanted& is_wanted);

}  // namespace bindsan
