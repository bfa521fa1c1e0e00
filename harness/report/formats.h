// The reports for other programs and for browsers. Each is made from report_json().
#pragma once

#include <string>

#include "harness/report/findings_json.h"

namespace bindsan {

// SARIF 2.1.0 of the new findings, each at a place in the git checkout that holds the working
// `folder`, or in that folder if there is none.
std::string format_sarif(const Json& report, const fs::path& folder);

std::string format_junit(const Json& report);

// One page that needs no other file.
std::string format_html(const Json& report);

}  // namespace bindsan
