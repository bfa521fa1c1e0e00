// The model of a .NET assembly, from what runtime/dotnet/Listing.cs writes: lines of fields between
// tabs. Handles and forms are numbered in their order.
//
//   assembly  NAME
//   import    LIBRARY  FUNCTION  FLAGS
//   handle    NAME  C#  BASES
//   form      KIND  C#  TEXT  PARTS  DETAILS  FLAGS     then for an enum: code  NAME  VALUE  C#
//   member    KEY  TEXT  FLAGS  WHY-IT-IS-SKIPPED       then its parameters and results
//   param     NAME  FORM  FLAGS  DEFAULT
//   result    HANDLE  TEXT  single|listed
//
// A TEXT is C# with holes. In a member's, {N} is argument N, and {r} the name of the result. In a
// result's, {i} is the index of an item. In a form's, {0} is the plain value, and {1} the items of
// an array.
#pragma once

#include <string_view>

#include "harness/api/model.h"
#include "harness/api/profile.h"
#include "harness/api/selection.h"

namespace bindsan {

// Throws InputError.
Api build_assembly_api(std::string_view listing, const Profile& profile,
                       const Selection& selection);

}  // namespace bindsan
