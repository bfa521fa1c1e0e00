// Any text is refused, or gives a valid program that survives being written and read again.
#include "fuzz/parsers/target.h"
#include "harness/program/scope.h"
#include "harness/program/text.h"
#include "regress/test_models.h"

void bindsan::parse_input(std::string_view text) {
  const Api& api = conventions_model();
  const Program program = parse_program(api, text);
  require(validate(api, program).empty());
  const std::string written = format_program(api, program);
  try {
    require(format_program(api, parse_program(api, written)) == written);
  } catch (const InputError&) {
    require(false);
  }
}
