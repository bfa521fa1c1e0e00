#include "regress/test_models.h"

#include "harness/scan/scan.h"
#include "regress/variants.h"

namespace bindsan {

const Api& conventions_model() {
  static const Api model =
      scan_target({.library = variant_library("conventions", "correct"),
                   .profile = binding_folder("conventions") / "conventions.toml"})
          .model();
  return model;
}

Api model_of(const std::string& header, const std::string& profile) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a header.h";
  write_file(path, header);
  Target target{.profile = {{.name = "test.toml", .text = profile}},
                .declarations = scan_headers({.headers = {path}}).declarations};
  for (Declaration& declaration : target.declarations)
    declaration.is_exported = declaration.table.empty();
  return target.model();
}

}  // namespace bindsan
