#include "harness/api/declaration.h"

#include "harness/support/text.h"

namespace bindsan {

std::string CField::annotated_length() const {
  for (const char* annotation : {"_In_reads_", "_Out_writes_", "_Inout_updates_"}) {
    const size_t at = source.find(annotation);
    const size_t open = at == std::string::npos ? at : source.find_first_of("( ", at);
    if (open == std::string::npos || source[open] != '(') continue;
    const size_t end = source.find_first_of(",)", open);
    std::string length(trim(std::string_view(source).substr(open + 1, end - open - 1)));
    std::erase(length, '*');
    return length;
  }
  return "";
}

}  // namespace bindsan
