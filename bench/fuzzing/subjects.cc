#include "bench/fuzzing/subjects.h"

#include "regress/variants.h"

namespace bindsan::bench {

TargetOptions specimen_tensors() {
  return {.library = variant_library("specimen", "correct"),
          .profile = specimen_profile(),
          .selection = {.skip = {"sp_[!t]*",
                                 "sp_tensor_{undefined,from_values,wrap,to_device,sizes,data,copy_"
                                 "to,describe,sort,unbind}"}}};
}

std::optional<TargetOptions> torchsharp() {
  const OutsideBinding built = outside_binding("BINDSAN_TORCHSHARP", "THS");
  if (built.headers.empty()) return std::nullopt;
  return TargetOptions{
      .sources = {.headers = built.headers}, .library = built.library, .profile = "torchsharp"};
}

std::optional<TargetOptions> torchsharp_common_ops() {
  const std::optional<TargetOptions> whole = torchsharp();
  if (!whole) return std::nullopt;
  return TargetOptions{.library = whole->library,
                       .profile = BINDSAN_BENCH_SOURCES "/common_ops.toml"};
}

}  // namespace bindsan::bench
