#include "harness/report/formats.h"

namespace bindsan {

std::string format_html(const Json& report) {
  std::string page =
#include "report_page.inc"
      ;
  // With no '<' in it, the data cannot end its script element.
  std::string data;
  for (const char c : report.dump(-1, ' ', false, Json::error_handler_t::replace))
    data += c == '<' ? "\\u003c" : std::string(1, c);
  constexpr std::string_view kPlace = "REPORT_JSON";
  return page.replace(page.find(kPlace), kPlace.size(), data);
}

}  // namespace bindsan
