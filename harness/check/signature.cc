#include "harness/check/signature.h"

#include <fmt/format.h>

#include <optional>

#include "harness/finding/kinds.h"

namespace bindsan {
namespace {

using As = Passed::As;

enum class DataModel : uint8_t { Lp64, Llp64 };

Passed passed_as(const CType& type) {
  switch (type.kind) {
    case CType::Kind::Void:
      return {.as = As::Void};
    case CType::Kind::Bool:
      return Passed::boolean(type.size);
    case CType::Kind::Char:
    case CType::Kind::Int:
      // A typedef of long is taken to be defined otherwise on Windows, as int64_t is.
      return type.spelling == "long" || type.spelling == "unsigned long"
                 ? Passed::c_long()
                 : Passed::integer(type.size);
    case CType::Kind::Float:
      return Passed::real(type.size);
    case CType::Kind::Pointer:
      return Passed::pointer();
    default:
      return {};
  }
}

uint32_t size_in(DataModel model, const Passed& passed) {
  return passed.is_c_long && model == DataModel::Llp64 ? 4 : passed.size;
}

bool agree(DataModel model, const Passed& host, const Passed& native) {
  if (host.as == As::Unknown || native.as == As::Unknown) return true;
  return size_in(model, host) == size_in(model, native) &&
         (host.as == As::Float) == (native.as == As::Float);
}

// Either side may use bytes or void for memory of any type.
bool has_typed_pointees(const HostValue& host, const Passed& native) {
  const auto is_untyped = [](const Passed& p) { return p.size == 1 && p.as == As::Integer; };
  if (host.pointee.as == As::Void || native.as == As::Void) return false;
  return host.points_to_one || (!is_untyped(host.pointee) && !is_untyped(native));
}

std::string describe(DataModel model, const Passed& passed, bool is_pointee) {
  if (passed.as == As::Void) return "nothing";
  return fmt::format("{}{}{}", is_pointee ? "points to " : "",
                     counted(size_in(model, passed), "byte"),
                     passed.as == As::Float ? " of floating point" : "");
}

std::optional<Mismatch> compare_values(const HostValue& import, const CField& field) {
  Passed host = import.value;
  Passed native = passed_as(field.type);
  const bool is_pointee = host.as == As::Pointer && native.as == As::Pointer;
  if (is_pointee) {
    host = import.pointee;
    native = passed_as(field.type.pointee());
    if (!has_typed_pointees(import, native)) return std::nullopt;
  }
  const bool on_lp64 = !agree(DataModel::Lp64, host, native);
  const bool on_llp64 = !agree(DataModel::Llp64, host, native);
  if (!on_lp64 && !on_llp64) return std::nullopt;

  const DataModel model = on_lp64 ? DataModel::Lp64 : DataModel::Llp64;
  const char* platform = on_lp64 ? " under LP64 (Linux, macOS)" : " under LLP64 (Windows)";
  const bool is_result = field.name == "return";
  const char* kind = is_result ? kinds::kReturnTypeMismatch : kinds::kWidthMismatch;
  if (host.as == As::Bool && native.size != 0) kind = kinds::kBoolSizeMismatch;
  return Mismatch{.kind = kind,
                  .place = field.name,
                  .summary = fmt::format("{} is {} ({}) in the host, and {} ({}) in the header{}",
                                         is_result ? "the result" : "'" + field.name + "'",
                                         import.spelling, describe(model, host, is_pointee),
                                         field.type.spelling, describe(model, native, is_pointee),
                                         on_lp64 == on_llp64 ? "" : platform),
                  .is_on_every_platform = on_lp64 == on_llp64};
}

}  // namespace

std::vector<Mismatch> compare_signatures(const HostImport& import, const Declaration& declaration) {
  if (!import.has_plain_signature || declaration.is_variadic) return {};
  const std::vector<CField>& fields = declaration.signature.members;
  std::vector<Mismatch> mismatches;
  const auto compare = [&](const HostValue& host, const CField& native) {
    if (std::optional<Mismatch> mismatch = compare_values(host, native))
      mismatches.push_back(std::move(*mismatch));
  };
  if (import.params.size() + 1 == fields.size()) {
    for (size_t i = 0; i < import.params.size(); ++i) compare(import.params[i], fields[i]);
  } else {
    mismatches.push_back(
        {.kind = kinds::kArityMismatch,
         .summary = fmt::format("the host passes {}, and the header takes {}",
                                counted(import.params.size(), "argument"), fields.size() - 1)});
  }
  compare(import.result, fields.back());
  return mismatches;
}

}  // namespace bindsan
