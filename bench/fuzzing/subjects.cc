#include "bench/fuzzing/subjects.h"

#include "regress/variants.h"

namespace bindsan::bench {
namespace {

std::optional<TargetOptions> target_of(const OutsideBinding& built, const char* profile) {
  if (built.headers.empty()) return std::nullopt;
  return TargetOptions{
      .sources = {.headers = built.headers}, .library = built.library, .profile = profile};
}

}  // namespace

TargetOptions specimen_tensors() {
  return {.library = variant_library("specimen", "correct"),
          .profile = specimen_profile(),
          .selection = {.skip = {"sp_[!t]*",
                                 "sp_tensor_{undefined,from_values,wrap,to_device,sizes,data,copy_"
                                 "to,describe,sort,unbind}"}}};
}

std::optional<TargetOptions> tch() {
  return target_of(outside_binding("BINDSAN_TCH", "torch_api"), "tch");
}

std::optional<TargetOptions> torchsharp() {
  return target_of(outside_binding("BINDSAN_TORCHSHARP", "THS"), "torchsharp");
}

std::optional<TargetOptions> torchsharp_common_ops() {
  const std::optional<TargetOptions> whole = torchsharp();
  if (!whole) return std::nullopt;
  return TargetOptions{.library = whole->library,
                       .profile = BINDSAN_BENCH_SOURCES "/common_ops.toml"};
}

}  // namespace bindsan::bench
