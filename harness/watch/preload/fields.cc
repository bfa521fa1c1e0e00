#include "harness/watch/preload/fields.h"

#include "harness/watch/preload/modules.h"

namespace bindsan::watch {

int Fields::find_code(const Type& type, int64_t number) const {
  const std::vector<Code>& codes = plan_.code_sets[type.codes].codes;
  const auto found = std::ranges::find(codes, number, [&](const Code& code) -> int64_t {
    void* getter =
        code.getter == kNone ? nullptr : find_definition(plan_.routines[code.getter].name.c_str());
    return getter != nullptr ? reinterpret_cast<int32_t (*)()>(getter)() : code.value;
  });
  return found == codes.end() ? kNone : static_cast<int>(found - codes.begin());
}

const Dtype* Fields::dtype_in(int param) {
  const Type& type = held_type(params()[param]);
  const std::optional<int64_t> number = number_in(param);
  const int code = number ? find_code(type, *number) : kNone;
  return code != kNone ? find_stated_dtype(plan_.code_sets[type.codes].codes[code].name) : nullptr;
}

}  // namespace bindsan::watch
