#include "harness/check/ownership.h"

#include <fmt/format.h>

#include "harness/check/allocation.h"
#include "harness/finding/kinds.h"

namespace bindsan {
namespace {

using By = MemoryRelease::By;

// Who releases the string that the function gives at that index of its signature.
By release_of(const Api& api, const Declaration& declaration, size_t index) {
  const int found = api.find_function(declaration.name);
  if (found == kNone) return By::Unknown;
  if (found == api.errors.poll || found == api.errors.message) return api.errors.release.by;
  const Function& function = api.functions[found];
  const bool is_result = index + 1 == declaration.signature.members.size();
  if (!is_result && index >= function.params.size()) return By::Unknown;
  const Param& param = is_result ? function.result : function.params[index];
  if (param.source == Source::Error) return api.errors.release.by;
  const Type& type = param.type.kind == Kind::Pointer ? param.type.element() : param.type;
  return type.kind == Kind::String ? type.release.by : By::Unknown;
}

}  // namespace

Discrepancies compare_ownership(const HostImport& import, const Declaration& declaration,
                                const Api& api, const fs::path& library) {
  if (!import.has_plain_signature) return {};
  const std::vector<CField>& fields = declaration.signature.members;
  Discrepancies comparison;
  const auto compare = [&](const HostValue& host, size_t index, const CType& text) {
    if (!host.is_freed || text.kind != CType::Kind::Pointer) return;
    const By release = release_of(api, declaration, index);
    if (release == By::Free) return;
    // Some bindings give away a const string, and a profile says Nobody by default. So the header
    // and the code both have to show that the string is only lent.
    if (release == By::Function || !text.pointee().is_const ||
        may_allocate(library, import.symbol)) {
      comparison.gaps.insert("free a string whose owner is not known");
      return;
    }
    const CField& field = fields[index];
    comparison.mismatches.push_back(
        {.kind = kinds::kOwnershipMismatch,
         .place = field.name,
         .summary = fmt::format("{} is {} in the host, which .NET frees, and {} in the header, "
                                "which the library keeps",
                                place_name(field), host.spelling, field.type.written)});
  };
  if (import.params.size() + 1 == fields.size()) {
    for (size_t i = 0; i < import.params.size(); ++i) {
      if (fields[i].type.kind == CType::Kind::Pointer)
        compare(import.params[i], i, fields[i].type.pointee());
    }
  }
  compare(import.result, fields.size() - 1, fields.back().type);
  return comparison;
}

}  // namespace bindsan
