// Makes a model of a library's operators. A schema gives types and ownership exactly, so a profile
// only adds what helps arguments agree, and the promises that an operator is known not to make.
#pragma once

#include <string_view>

#include "harness/api/model.h"
#include "harness/api/profile.h"
#include "harness/api/selection.h"

namespace bindsan {

// `schemas` is what bindsan_list_operators gives. The builtins come first. Throws InputError.
Api build_schema_api(std::string_view schemas, const Profile& profile, const Selection& selection,
                     Device device);

// An operator's name without what tells its variants apart: aten::add for aten::_add_.out.
std::string family_name(std::string_view name);

// The index of a builtin among the functions of such a model.
constexpr int index_of(Builtin builtin) { return static_cast<int>(builtin) - 1; }

}  // namespace bindsan
