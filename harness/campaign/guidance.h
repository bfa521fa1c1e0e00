#pragma once

namespace bindsan {

// What steers a search. Only the benchmark that weighs them turns any off.
struct Guidance {
  bool edges = true;
  bool operators = true;
  bool accepted_themes = true;
};

}  // namespace bindsan
