#include "harness/worker/sanitizer_report.h"

#include "fuzz/parsers/target.h"
#include "harness/support/text.h"

void bindsan::parse_input(std::string_view text) {
  parse_sanitizer_report(text, text);
  parse_compute_sanitizer_report(text);
  short_symbol(text);
}
