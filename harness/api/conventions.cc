#include "harness/api/conventions.h"

#include <algorithm>
#include <bit>
#include <span>

#include "harness/api/memory_release.h"
#include "harness/api/place.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

bool holds_float(const CType& c) {
  return c.kind == CKind::Float ||
         (c.kind == CKind::Record && std::ranges::any_of(c.members, holds_float, &CField::type));
}

// A rule can call anything a handle, an error or fixed, and all of those travel as one integer.
void require_same_passing(const Param& param, const CField& field) {
  const Type& type = param.type;
  const CType& c = field.type;
  if (type.kind == Kind::Struct || type.kind == Kind::Callback) {
    const CType& whole = type.kind == Kind::Struct ? c : c.pointee();
    for (size_t i = 0; i < type.members.size(); ++i)
      require_same_passing(type.members[i], whole.members[i]);
  } else if (type.kind != Kind::Float && c.kind != CKind::Void &&
             (!std::has_single_bit(c.size) || c.size > sizeof(uint64_t) || holds_float(c))) {
    throw Unmodelled(
        fmt::format("'{}' ({}) cannot be passed as one integer", field.name, c.spelling));
  }
}

class Resolver {
 public:
  Resolver(const Declaration& declaration, const Profile& profile, const Api& api)
      : profile_(profile), api_(api), name_(declaration.name) {
    for (const Rule& rule : profile.rules) {
      if (rule.selects_params() && (rule.function.empty() || rule.function.matches(name_))) {
        rules_.push_back(&rule);
      }
    }
  }

  // The parameters of a function or callback, with its result last, or the fields of a struct.
  std::vector<Param> resolve_all(const std::vector<CField>& fields, const std::string& prefix,
                                 Flow flow, Flow result_flow) const {
    if (fields.size() > kMostParams) {
      throw Unmodelled(fmt::format("more than {} parameters or fields", kMostParams));
    }
    std::vector<Param> params;
    for (int i = 0; i < std::ssize(fields); ++i) {
      Place place{.siblings = fields, .index = i, .path = prefix + fields[i].name};
      select_rules(place);
      params.push_back(resolve(place, fields[i].name == "return" ? result_flow : flow));
    }
    for (const Param& param : params) link_length(param, params);
    return params;
  }

 private:
  static void link_length(const Param& param, std::vector<Param>& siblings) {
    if (const Type* array = counted_array(param))
      siblings[array->length.param].source = Source::Count;
    const Type& type = param.type;
    if (type.kind != Kind::Array || type.length.expression.op != Expression::Op::Param) return;
    Type& count = siblings[type.length.expression.value].type;
    const bool is_of_bytes = type.length.in_bytes || type.element().size == 1;
    if (count.role == Role::None) count.role = is_of_bytes ? Role::ByteCount : Role::ElementCount;
  }

  void select_rules(Place& place) const {
    const int after = place.index + 1;
    const CField* next = after < std::ssize(place.siblings) ? &place.siblings[after] : nullptr;
    const bool has_next = next != nullptr && next->type.is_integer() && next->name != "return";
    const CType& type = place.field().type;
    for (const Rule* rule : rules_) {
      if ((rule->param.empty() || rule->param.matches(place.path)) &&
          (rule->type.empty() || rule->type.matches(type.spelling)) &&
          (rule->annotation.empty() || rule->annotation.matches(place.field().source)) &&
          (rule->next.empty() || (has_next && rule->next.matches(next->name)))) {
        place.settings.merge(rule->settings);
      }
    }
  }

  Param resolve(const Place& place, Flow flow) const {
    const CType& c = place.field().type;
    const Settings& settings = place.settings;
    if (c.kind == CKind::IrregularRecord) {
      throw Unmodelled(fmt::format(
          "'{}' ({}) is passed by value, and is packed, over-aligned or no plain struct",
          place.path, c.spelling));
    }
    Param param{.name = place.field().name,
                .offset = static_cast<uint32_t>(place.field().value),
                .doubt = settings.text("unsure"),
                .starts_version = settings.flag("later_version")};
    if (const std::string fixed = settings.text("fixed"); !fixed.empty()) {
      param.source = fixed == "sizeof" ? Source::Size : Source::Fixed;
      param.type = {.kind = c.kind == CKind::Pointer ? Kind::Address : Kind::Int,
                    .size = c.size,
                    .is_signed = c.is_signed,
                    .c_type = c.written};
      if (c.kind == CKind::Float || c.kind == CKind::Record)
        throw Unmodelled("only an integer or a pointer can be fixed");
      if (fixed != "sizeof" && fixed != "null")
        param.fixed = read_expression(settings, "fixed", place.siblings, api_);
      return param;
    }
    if (settings.text("as") == "error" && api_.errors.make != kNone && param.name != "return") {
      param.source = Source::Status;
      param.type = error_type(c);
      return param;
    }
    if (settings.text("as") == "error") {
      param.source = Source::Error;
      param.type = error_type(param.name == "return" || c.kind != CKind::Pointer ? c : c.pointee());
      return param;
    }

    const std::string form = pointer_form(place, flow);
    if (flow == Flow::ToBinding && (form.starts_with("out") || form == "fill")) {
      param.source = Source::Output;
      flow = Flow::ToHost;
    }
    param.type = layered(c, split(form, ' '), place, flow, /*in_array=*/false);
    if (settings.flag("nullable")) param.type.nullable = true;
    if (param.type.kind == Kind::Callback && param.type.callback != CallbackKind::Hook) {
      param.source = Source::Harness;
    }
    return param;
  }

  // What each level of pointer means, outermost first.
  std::string pointer_form(const Place& place, Flow flow) const {
    const CType& c = place.field().type;
    if (c.kind != CKind::Pointer || c.points_to(CKind::Function) || handle_named(c) != kNone) {
      return "";
    }
    const std::string as = place.settings.text("as");
    if (place.settings.find("pointer") != nullptr && as != "content" && as != "text")
      return place.settings.text("pointer");
    if (as == "content" || as == "text" || as == "address") return "";
    if (place.settings.find("length") != nullptr) return "array";
    const bool is_plain_struct = c.points_to(CKind::Record) && !c.pointee().members.empty();
    return is_plain_struct && flow == Flow::ToBinding ? "value" : "";
  }

  Type layered(const CType& c, std::span<const std::string_view> layers, const Place& place,
               Flow flow, bool in_array) const {
    if (layers.empty()) {
      Type type = leaf(c, place, flow, in_array);
      type.nullable = in_array && place.settings.flag("nullable_items");
      return type;
    }
    if (c.kind != CKind::Pointer) {
      throw InputError("{}: '{}' has fewer levels of pointer than that",
                       place.settings.find("pointer")->origin, place.path);
    }
    const bool is_array = layers.front() == "array" || layers.front() == "fill";
    if (is_array && layers.size() == 1 && c.points_to_array()) {
      Type whole = layered(c.pointee(), layers, place, flow, in_array);
      whole.c_type = c.written;
      whole.is_whole_array = true;
      return whole;
    }
    const bool is_untyped = is_array && layers.size() == 1 &&
                            (c.points_to(CKind::Void) || place.settings.find("dtype") != nullptr);
    Type type{.kind = is_array ? Kind::Array : Kind::Pointer,
              .size = sizeof(void*),
              .c_type = c.written,
              .nullable = layers.front() == "optional",
              .role = place.role()};
    type.members.push_back({.type = is_untyped ? untyped_element(place, type)
                                               : layered(c.pointee(), layers.subspan(1), place,
                                                         flow, in_array || is_array)});
    type.lifetime = place.lifetime();
    if (is_array) {
      type.length = in_array ? place.item_length(api_) : place.length(flow, api_);
      type.release = read_memory_release(place.settings.find("release"), api_, place.siblings);
    }
    return type;
  }

  static Type untyped_element(const Place& place, Type& array) {
    if (place.settings.find("dtype") == nullptr) {
      return {.kind = Kind::Int,
              .size = 1,
              .c_type = "uint8_t",
              .values = place.literals<int64_t>("values"),
              .max = 255};
    }
    array.dtype_param = place.sibling("dtype");
    return {.kind = Kind::Float,
            .size = sizeof(double),
            .values = place.literals<double>("values"),
            .hints = place.settings.list("hints")};
  }

  // A handle type is named by its typedef, or by the struct that it points to.
  int handle_named(const CType& c) const {
    const bool is_opaque_pointer = c.points_to(CKind::Record) || c.points_to(CKind::Void);
    for (const CType* named : {&c, is_opaque_pointer ? &c.pointee() : &c}) {
      for (const std::string& name : named->names) {
        const int handle = index_by_name(api_.handles, name);
        if (handle != kNone && c.size <= sizeof(void*)) return handle;
      }
    }
    return kNone;
  }

  Type leaf(const CType& c, const Place& place, Flow flow, bool in_array) const {
    const Settings& settings = place.settings;
    const std::string as = settings.text("as");
    Type type{.size = c.size,
              .is_signed = c.is_signed,
              .is_enum = c.kind == CKind::Int && !c.members.empty(),
              .c_type = c.written,
              .role = place.role(),
              .lifetime = place.lifetime()};
    type.handle = as.empty() ? handle_named(c) : index_by_name(api_.handles, as);
    if (type.handle != kNone) return handle(type, place, flow);
    if (!as.empty() &&
        std::ranges::count(split("number,bool,text,file,content,address", ','), as) == 0) {
      throw InputError(
          "{}: 'as' cannot be \"{}\"; it is a handle type, or one of: number, bool, "
          "text, file, content, address, error",
          settings.find("as")->origin, as);
    }

    if (c.kind == CKind::Void) return {};
    if (c.kind == CKind::Bool || (c.is_integer() && as == "bool")) {
      type.kind = Kind::Bool;
      type.max = 1;
      type.values = settings.list("values");
      type.hints = settings.list("hints");
    } else if (c.is_integer() || c.kind == CKind::Float) {
      place.describe_number(type, c, api_);
    } else if (c.kind == CKind::Record && !c.members.empty()) {
      type.kind = Kind::Struct;
      type.members = resolve_all(c.members, c.names.front() + ".", flow, flow);
    } else if (c.points_to(CKind::Function) && flow == Flow::ToBinding) {
      callback(type, c.pointee(), place);
    } else if (c.kind == CKind::Pointer && as == "content") {
      place.describe_file(type, Kind::FileContent, api_);
      type.length = place.length(flow, api_);
    } else if (c.points_to(CKind::Char) && as == "file" && flow == Flow::ToBinding) {
      place.describe_file(type, Kind::File, api_);
    } else if (c.points_to(CKind::Char) && as != "address") {
      type.kind = Kind::String;
      if (as == "text" && flow == Flow::ToBinding) type.length = place.length(flow, api_);
      type.values = place.literals<std::string>("values");
      type.hints = place.literals<std::string>("hints");
      type.release = read_memory_release(settings.find(in_array ? "release_items" : "release"),
                                         api_, place.siblings);
    } else if (c.kind == CKind::Pointer && flow != Flow::ToBinding) {
      address(type, place, flow);
    } else {
      const std::string& spelling = place.field().type.spelling;
      throw Unmodelled(fmt::format("no rule says what '{}' ({}) is", place.path, spelling),
                       "no rule says what a " + spelling + " is");
    }
    return type;
  }

  void address(Type& type, const Place& place, Flow flow) const {
    type.kind = Kind::Address;
    type.release = read_memory_release(place.settings.find("release"), api_, place.siblings);
    if (place.settings.find("within") == nullptr) return;
    type.within = read_expression(place.settings, "within", place.siblings, api_);
    type.length = place.length(flow, api_);
  }

  Type handle(Type type, const Place& place, Flow flow) const {
    const Settings& settings = place.settings;
    type.kind = Kind::Handle;
    const std::string ownership = settings.text("ownership");
    if (ownership == "borrowed" && settings.text("release") == "unknown")
      type.release.by = MemoryRelease::By::Unknown;
    if (ownership == "unknown") {
      type.release.by = MemoryRelease::By::Unknown;
      if (flow != Flow::ToBinding) type.kind = Kind::Address;
    }
    const bool is_owned = ownership.empty() ? flow == Flow::ToHost : ownership != "borrowed";
    type.ownership = is_owned ? Ownership::Owned : Ownership::Borrowed;
    if (settings.find("parent") != nullptr) {
      type.parent = place.sibling("parent");
    }

    const std::vector<std::string>& variants = api_.handles[type.handle].variants;
    const std::string family = profile_.handles[type.handle].settings.text("variant_functions");
    const size_t hole = family.find('%');
    for (int i = 0; i < std::ssize(variants); ++i) {
      Pattern pattern;
      if (hole != std::string::npos) pattern.add(std::string(family).replace(hole, 1, variants[i]));
      const bool is_stated = settings.find("variant") != nullptr;
      if (is_stated ? settings.text("variant") == variants[i] : pattern.matches(name_)) {
        type.variant = i;
      }
    }
    return type;
  }

  void callback(Type& type, const CType& signature, const Place& place) const {
    const std::string kind = place.settings.text("callback");
    if (kind.empty()) {
      throw Unmodelled(fmt::format("no rule says what callback '{}' is for", place.path));
    }
    type.kind = Kind::Callback;
    std::vector<CField> fields = signature.members;
    const CType result = fields.back().type;
    if (kind == "allocator") fields.back().type = {.kind = CKind::Void};
    type.members = resolve_all(fields, place.path + ".", Flow::ToCallback, Flow::ToBinding);
    const auto is_a = [](Kind wanted) {
      return [wanted](const Param& param) { return param.type.kind == wanted; };
    };

    if (kind == "deleter") {
      type.callback = CallbackKind::Deleter;
      if (place.settings.text("on_error") == "runs") type.on_error = DeleterOnError::Runs;
      if (place.settings.text("on_error") == "never") type.on_error = DeleterOnError::Never;
    } else if (kind == "allocator") {
      if (result.kind != CKind::Pointer || std::ranges::none_of(type.members, is_a(Kind::Int))) {
        throw Unmodelled(
            fmt::format("allocator '{}' must take a count and return a pointer", place.path));
      }
      type.callback = CallbackKind::Allocator;
      Type array{.kind = Kind::Array, .size = sizeof(void*)};
      array.length.from = Length::From::Allocator;
      array.members.push_back(
          {.type = result.points_to(CKind::Void)
                       ? untyped_element(place, array)
                       : layered(result.pointee(), {}, place, Flow::ToHost, true)});
      type.members.back().type = array;
      return;
    }
    const Type& returned = type.members.back().type;
    if (returned.kind == Kind::Handle && api_.handles[returned.handle].copy == kNone) {
      throw Unmodelled(fmt::format("callback '{}' returns a {}, which has no 'copy' function",
                                   place.path, api_.handles[returned.handle].name));
    }
    if (returned.kind > Kind::Handle || std::ranges::any_of(type.members, is_a(Kind::Struct))) {
      throw Unmodelled(fmt::format("callback '{}' has a type that is not supported", place.path));
    }
  }

  const Profile& profile_;
  const Api& api_;
  std::string name_;
  std::vector<const Rule*> rules_;
};

}  // namespace

Settings function_settings(const std::string& name, const Profile& profile) {
  Settings settings;
  for (const Rule& rule : profile.rules) {
    if (!rule.selects_params() && (rule.function.empty() || rule.function.matches(name))) {
      settings.merge(rule.settings);
    }
  }
  return settings;
}

void apply_conventions(const Declaration& declaration, const Profile& profile, const Api& api,
                       Function& function) {
  const std::vector<CField>& fields = declaration.signature.members;
  std::vector<Param> params =
      Resolver(declaration, profile, api).resolve_all(fields, "", Flow::ToBinding, Flow::ToHost);
  for (size_t i = 0; i < params.size(); ++i) require_same_passing(params[i], fields[i]);
  function.params = std::move(params);
  function.result = std::move(function.params.back());
  function.params.pop_back();
  if (const Settings settings = function_settings(declaration.name, profile);
      settings.find("requires") != nullptr) {
    function.precondition = read_expression(settings, "requires", fields, api);
  }
}

Type error_type(const CType& c) {
  if (c.points_to(CKind::Char)) return {.kind = Kind::String, .size = c.size, .c_type = c.written};
  return {.kind = c.kind == CKind::Pointer ? Kind::Address : Kind::Int,
          .size = c.size,
          .is_signed = c.is_signed,
          .c_type = c.written};
}

}  // namespace bindsan
