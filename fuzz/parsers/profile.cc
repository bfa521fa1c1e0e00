// Any text is refused, or gives a model for which programs can be made.
#include "fuzz/parsers/target.h"
#include "harness/generator/sweep.h"
#include "harness/scan/scan.h"
#include "regress/variants.h"

void bindsan::parse_input(std::string_view text) {
  static Target target =
      scan_target({.library = variant_library("conventions", "correct"),
                   .profile = binding_folder("conventions") / "conventions.toml"});
  target.profile = {{.name = "fuzzed.toml", .text = std::string(text)}};
  sweep(target.model());
}
