#include "harness/check/signature.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "harness/finding/kinds.h"

namespace bindsan {
namespace {

using As = Passed::As;
using Use = HostValue::Use;

enum class DataModel : uint8_t { Lp64, Llp64 };

constexpr const char* kUnknownType = "have a type that could not be compared";
constexpr const char* kUnknownPointee = "point to a type that could not be compared";
constexpr const char* kUnknownCallback = "have a callback whose signature was not compared";

bool goes_by(const CType& type, std::string_view name) {
  return type.spelling == name || std::ranges::count(type.names, name) != 0;
}

Passed passed_as(const CType& type) {
  if (goes_by(type, "wchar_t")) return Passed::wide_char();
  if (goes_by(type, "char16_t") || goes_by(type, "char32_t")) return Passed::integer(type.size);
  if (goes_by(type, "CFI_cdesc_t")) return {.as = As::Descriptor};
  switch (type.kind) {
    case CType::Kind::Void:
      return Passed::nothing();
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
  return passed.is_halved_on_windows && model == DataModel::Llp64 ? passed.size / 2 : passed.size;
}

bool agree(DataModel model, const Passed& host, const Passed& native) {
  return size_in(model, host) == size_in(model, native) &&
         (host.as == As::Float) == (native.as == As::Float);
}

std::string describe(DataModel model, const Passed& passed, bool is_pointee) {
  if (passed.as == As::Void) return "nothing";
  if (passed.as == As::Descriptor) return "points to an array descriptor";
  return fmt::format("{}{}{}", is_pointee ? "points to " : "",
                     counted(size_in(model, passed), "byte"),
                     passed.as == As::Float ? " of floating point" : "");
}

bool is_opaque(const CType& type) {
  return type.kind == CType::Kind::Record && type.members.empty();
}

bool points_to_one(const HostValue& host) {
  return host.use == Use::Output || host.use == Use::Reference;
}

// Either side may use bytes or void for memory of any type.
bool is_untyped_memory(const HostValue& host, const CType& pointee) {
  const Passed native = passed_as(pointee);
  if (host.pointee.as == As::Void || native.as == As::Void) return true;
  if (points_to_one(host) || host.pointee.as == As::Descriptor) return false;
  // Under another name, char may be a type that is wider on some platforms.
  if (host.use == Use::Text) return native == Passed::integer(1) && pointee.spelling != "char";
  return host.pointee == Passed::integer(1) || native == Passed::integer(1);
}

// The two have one size, but only one of them is an address.
bool confuses_address(const HostValue& host, const CType& native) {
  if (native.kind != CType::Kind::Pointer) {
    return points_to_one(host) && native.size == host.value.size && !goes_by(native, "intptr_t") &&
           !goes_by(native, "uintptr_t");
  }
  if (host.use == Use::Number)
    return host.value.size == native.size && native.pointee().is_integer();
  const bool is_handle =
      is_opaque(native.pointee()) || (native.points_to(CType::Kind::Void) && !native.names.empty());
  return host.use == Use::Reference && host.pointee.as == As::Pointer &&
         (is_handle || native.points_to(CType::Kind::Function));
}

// Compares the signature of a function, or of a callback that it takes or returns.
class Comparer {
 public:
  Comparer(std::span<const HostValue> params, const CType& function, bool host_is_caller)
      : params_(params), fields_(function.members), host_is_caller_(host_is_caller) {}

  void compare_params() {
    if (params_.size() == taken()) return compare_common_params();
    add({.kind = kinds::kArityMismatch,
         .summary =
             fmt::format("the host {} {}, and the header {} {}{}",
                         host_is_caller_ ? "passes" : "takes", counted(params_.size(), "argument"),
                         host_is_caller_ ? "takes" : "passes", taken(), odd_one_out())},
        has_only_extra_arguments() ? "the extra ones come last, and are ignored" : "");
  }

  void compare_result(const HostValue& host) {
    if (host.use == Use::Default && fields_.back().type.kind == CType::Kind::Void) return;
    compare(host, fields_.back());
  }

  Discrepancies take() { return std::move(result_); }

 private:
  size_t taken() const { return fields_.size() - 1; }
  bool is_result(const CField& field) const { return &field == &fields_.back(); }

  void add(Mismatch mismatch, std::string_view why_harmless = "") {
    mismatch.is_harmless = !why_harmless.empty();
    if (mismatch.is_harmless)
      mismatch.summary += fmt::format("; harmless on x86-64 and ARM64: {}", why_harmless);
    result_.mismatches.push_back(std::move(mismatch));
  }

  // Where the two first part. A name counts only if the other side has it in another place.
  std::string odd_one_out() const {
    const bool host_has_more = params_.size() > taken();
    size_t place = 0;
    for (; place < std::min(params_.size(), taken()); ++place) {
      const bool is_shifted = host_has_more
                                  ? std::ranges::count(params_.subspan(place + 1),
                                                       fields_[place].name, &HostValue::name) > 0
                                  : std::ranges::count(fields_.subspan(place + 1),
                                                       params_[place].name, &CField::name) > 0;
      if (is_shifted && params_[place].name != fields_[place].name) break;
    }
    const std::string& name = host_has_more ? params_[place].name : fields_[place].name;
    if (name.empty()) return "";
    // Those before it may be other ones too, and not only have other names.
    if (place > 0 && params_[place - 1].name != fields_[place - 1].name)
      return fmt::format(", so they part at or before '{}'", name);
    return fmt::format(", with {} '{}'", host_has_more ? "no" : "also", name);
  }

  void compare_common_params() {
    for (size_t i = 0; i < std::min(params_.size(), taken()); ++i) compare(params_[i], fields_[i]);
  }

  // The caller removes the arguments under all these conventions, so more than needed do no harm,
  // unless they shift the others.
  bool has_only_extra_arguments() const {
    if ((params_.size() > taken()) != host_is_caller_) return false;
    for (size_t i = 0; i < params_.size(); ++i) {
      const auto named = std::ranges::find(fields_, params_[i].name, &CField::name);
      const bool is_moved = !params_[i].name.empty() && named != fields_.end() &&
                            &*named != fields_.data() + std::min(i, taken());
      const bool is_left_unwritten = i >= taken() && params_[i].use == Use::Output;
      if (is_moved || is_left_unwritten) return false;
    }
    Comparer common = *this;
    common.compare_common_params();
    return !common.result_.gaps.contains(kUnknownType) &&
           std::ranges::all_of(common.result_.mismatches, &Mismatch::is_harmless);
  }

  std::string_view why_harmless(const Passed& host, const Passed& native,
                                const CField& field) const {
    if (is_result(field)) {
      return (host_is_caller_ ? host : native).as == As::Void ? "the caller ignores the result"
                                                              : "";
    }
    // On the stack, Apple's ARM64 packs arguments, so a wider one moves those that follow.
    constexpr int kArm64Registers = 8;
    const bool is_in_register = std::count_if(fields_.data(), &field, [](const CField& earlier) {
                                  return earlier.type.kind != CType::Kind::Float;
                                }) < kArm64Registers;
    const bool is_wider_bool = host == Passed::boolean(4) && native.size == 1;
    return host_is_caller_ && is_wider_bool && is_in_register ? "its first byte holds its value"
                                                              : "";
  }

  void compare(const HostValue& host, const CField& field) {
    const Passed native = passed_as(field.type);
    if (host.value.as == As::Unknown || native.as == As::Unknown) {
      result_.gaps.insert(kUnknownType);
    } else if (confuses_address(host, field.type)) {
      const bool is_value = host.use == Use::Number;
      add({.kind = is_result(field) ? kinds::kReturnTypeMismatch : kinds::kWidthMismatch,
           .place = field.name,
           .summary =
               fmt::format("{} is {} (by {}) in the host, and {} (by {}) in the header",
                           place_name(field), host.spelling, is_value ? "value" : "reference",
                           field.type.spelling, is_value ? "reference" : "value")});
    } else if (field.type.points_to(CType::Kind::Function) && host.value.size == native.size) {
      compare_callbacks(host, field);
    } else if (host.value == Passed::pointer() && native.as == As::Pointer) {
      compare_pointees(host, field);
    } else {
      compare_sizes(host, field, /*is_pointee=*/false);
    }
  }

  void compare_callbacks(const HostValue& host, const CField& field) {
    const CType& function = field.type.pointee();
    if (host.signature.empty() || function.members.empty() ||
        function.written.find("...") != std::string::npos) {
      result_.gaps.insert(kUnknownCallback);
      return;
    }
    Comparer inner(std::span(host.signature).first(host.signature.size() - 1), function,
                   is_result(field) == host_is_caller_);
    inner.compare_params();
    inner.compare_result(host.signature.back());
    result_.gaps.merge(inner.result_.gaps);
    for (Mismatch& mismatch : inner.result_.mismatches) {
      mismatch.place = fmt::format("{}({})", field.name, mismatch.place);
      mismatch.summary = fmt::format("in the callback {}, {}", place_name(field), mismatch.summary);
      result_.mismatches.push_back(std::move(mismatch));
    }
  }

  void compare_pointees(const HostValue& host, const CField& field) {
    const CType& pointee = field.type.pointee();
    if (host.use == Use::Reference && host.pointee.as == As::Pointer &&
        pointee.kind == CType::Kind::Void)
      result_.gaps.insert("pass the address of a pointer as void*, which may lack `value`");
    if (is_untyped_memory(host, pointee)) return;
    if (host.pointee.as != As::Unknown && passed_as(pointee).as != As::Unknown)
      return compare_sizes(host, field, /*is_pointee=*/true);
    // A handle has nothing behind it that the two must agree on.
    if (!is_opaque(pointee)) result_.gaps.insert(kUnknownPointee);
  }

  void compare_sizes(const HostValue& import, const CField& field, bool is_pointee) {
    const Passed host = is_pointee ? import.pointee : import.value;
    const Passed native = passed_as(is_pointee ? field.type.pointee() : field.type);
    const bool on_lp64 = !agree(DataModel::Lp64, host, native);
    const bool on_llp64 = !agree(DataModel::Llp64, host, native);
    if (!on_lp64 && !on_llp64) return;

    const DataModel model = on_lp64 ? DataModel::Lp64 : DataModel::Llp64;
    const char* platform = on_lp64 ? " under LP64 (Linux, macOS)" : " under LLP64 (Windows)";
    const char* kind = is_result(field) ? kinds::kReturnTypeMismatch : kinds::kWidthMismatch;
    if (host.as == As::Bool && native.size != 0) kind = kinds::kBoolSizeMismatch;
    add({.kind = kind,
         .place = field.name,
         .summary = fmt::format(
             "{} is {} ({}) in the host, and {} ({}) in the header{}", place_name(field),
             import.spelling, describe(model, host, is_pointee), field.type.spelling,
             describe(model, native, is_pointee), on_lp64 == on_llp64 ? "" : platform),
         .is_on_every_platform = on_lp64 == on_llp64},
        is_pointee ? "" : why_harmless(host, native, field));
  }

  std::span<const HostValue> params_;
  std::span<const CField> fields_;  // The parameters, then the result.
  bool host_is_caller_;
  Discrepancies result_;
};

}  // namespace

Discrepancies compare_signatures(const HostImport& import, const Declaration& declaration) {
  if (!import.has_plain_signature || declaration.is_variadic)
    return {.gaps = {"are variadic, or have a signature that could not be compared"}};
  Comparer comparer(import.params, declaration.signature, /*host_is_caller=*/true);
  if (import.has_params) comparer.compare_params();
  comparer.compare_result(import.result);
  Discrepancies comparison = comparer.take();
  if (!import.has_params && declaration.signature.members.size() > 1)
    comparison.gaps.insert("give no parameter types that could be compared");
  return comparison;
}

std::string format_signature(const HostImport& import) {
  std::vector<std::string> params;
  params.reserve(import.params.size());
  for (const HostValue& param : import.params)
    params.emplace_back(trim(param.spelling + " " + param.name));
  return std::string(trim(
      fmt::format("{} {}({})", import.result.spelling, import.symbol, fmt::join(params, ", "))));
}

std::string format_signature(const Declaration& declaration) {
  const std::vector<CField>& fields = declaration.signature.members;
  std::vector<std::string> params;
  for (const CField& param : std::span(fields).first(fields.size() - 1))
    params.push_back(param.type.spelling + " " + param.name);
  return fmt::format("{} {}({})", fields.back().type.spelling, declaration.name,
                     fmt::join(params, ", "));
}

std::string place_name(const CField& field) {
  return field.name == "return" ? "the result" : "'" + field.name + "'";
}

}  // namespace bindsan
