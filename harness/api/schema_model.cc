#include "harness/api/schema_model.h"

#include <algorithm>
#include <limits>
#include <span>

#include "harness/api/api_builder.h"
#include "harness/api/conventions.h"
#include "harness/api/listing_fields.h"
#include "harness/api/place.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Fields = std::vector<std::string_view>;
using Words = std::span<const std::string_view>;

constexpr int kTensorHandle = 0;

std::string_view take(Words& words) {
  if (words.empty()) throw Unmodelled("its schema has a type that is cut short");
  const std::string_view first = words.front();
  words = words.subspan(1);
  return first;
}

class Builder {
 public:
  Builder(std::string_view schemas, const Profile& profile, Device device) : profile_(profile) {
    api_.front_end = FrontEnd::Schemas;
    api_.device = device;
    api_.runtime = profile.general.text("runtime");
    api_.files = {.name = "file", .codes = {{"missing"}, {"empty"}, {"garbage"}}};
    api_.runtime_headers = profile.general.texts("runtime_headers");
    api_.handles.push_back({.name = "Tensor",
                            .prefix = "t",
                            .read = index_of(Builtin::Read),
                            .backward = {index_of(Builtin::Backward)},
                            .is_tensor = true});
    for (const std::string_view line : split(trim(schemas), '\n')) read(split(line, '\t'));
    for (int i = 0; i < std::ssize(api_.functions); ++i)
      api_.function_by_name[api_.functions[i].name] = i;
  }

  Api take_api() { return std::move(api_); }

 private:
  void read(Fields fields) {
    fields.resize(6);
    if (fields[0] == "code") return add_code(fields);
    if (api_.functions.empty()) add_builtins();
    if (fields[0] == "operator") return add_operator(fields);
    Function& function = api_.functions.back();
    try {
      if (fields[0] == "argument") add_argument(function, fields);
      if (fields[0] == "result") add_result(function, fields[1]);
    } catch (const Unmodelled& reason) {
      function.skip_reason = function.blocker = reason.what();
    }
  }

  void add_code(const Fields& fields) {
    if (index_by_name(api_.code_sets, fields[1]) == kNone)
      api_.code_sets.push_back({.name = std::string(fields[1])});
    CodeSet& set = api_.code_sets[index_by_name(api_.code_sets, fields[1])];
    if (fields[2] == "cuda") set.cuda = static_cast<int>(set.codes.size());
    Code& code = set.codes.emplace_back(Code{.name = std::string(fields[2]),
                                             .value = number_in(fields[3]),
                                             .host_text = std::string(fields[4])});
    if (fields[1] == "dtype" || fields[1] == "element") code.dtype = find_dtype(code.name);
    for (const std::string_view cue : split(fields[5], ',')) {
      if (!cue.empty()) code.cues.emplace_back(cue);
    }
  }

  Type type_named(std::string_view text) {
    const Fields all = split(text, ' ');
    Words words = all;
    return read_type(words);
  }

  void add_builtins() {
    Function tensor{.name = "tensor", .makes = Makes::Tensor, .builtin = Builtin::Tensor};
    for (const auto& [name, type] : {std::pair("dtype", "element"),
                                     {"shape", "list 0 int"},
                                     {"elements", "list 0 float"},
                                     {"form", "form"},
                                     {"device", "place"},
                                     {"requires_grad", "bool"}}) {
      tensor.params.push_back({.name = name, .type = type_named(type)});
    }
    set_role(tensor.params[kShape].type, Role::Shape);
    tensor.params[kShape].type.members.front().type.min = 0;
    set_role(tensor.params[kElements].type, Role::Data);
    set_role(tensor.params[kRequiresGradient].type, Role::Gradient);
    add_result(tensor, "tensor");
    const Param subject{.name = "tensor", .type = type_named("tensor")};
    api_.functions = {tensor,
                      {.name = "read", .params = {subject}, .builtin = Builtin::Read},
                      {.name = "backward", .params = {subject}, .builtin = Builtin::Backward}};
    for (Function& builtin : api_.functions) {
      builtin.is_available = builtin.is_service = true;
      builtin.is_aimed = false;
    }
  }

  void add_operator(const Fields& fields) {
    const size_t colon = fields[2].rfind(':');
    Function& function = api_.functions.emplace_back(
        Function{.name = std::string(fields[1]),
                 .file = std::string(fields[2].substr(0, colon)),
                 .line = static_cast<uint32_t>(number_in(fields[2].substr(colon + 1))),
                 .is_available = true});
    const Settings settings = function_settings(function.name, profile_);
    function.skip_reason = settings.text("skip");
    if (!is_listed(fields[3], "cpu") && !(is_gpu(api_.device) && is_listed(fields[3], "cuda"))) {
      function.skip_reason = function.blocker =
          is_gpu(api_.device) ? "has no kernel for the CPU or CUDA" : "has no kernel for the CPU";
    }
    const std::vector<Code>& forms = api_.code_sets[index_by_name(api_.code_sets, "form")].codes;
    for (int i = 0; i < std::ssize(forms); ++i) {
      if (is_listed(fields[3], forms[i].name)) function.forms.push_back(i);
    }
    if (function.forms.empty()) function.forms = {0};
    function.spatial_rank =
        static_cast<int>(std::clamp<int64_t>(settings.integer("spatial"), 0, 3));
    function.leaves_memory_unset = settings.find("uninitialised") != nullptr
                                       ? settings.flag("uninitialised")
                                       : names_unset_memory(function.name);
    const std::vector<std::string> waived = settings.texts("waives");
    const auto keeps = [&](const char* promise) {
      return std::ranges::count(waived, promise) == 0;
    };
    // The runtime follows the aliases of a composite through the operators that it calls.
    function.promises = {.no_write = keeps("write"),
                         .no_alias = keeps("alias") && !is_listed(fields[3], "composite"),
                         .ignores_strides = keeps("strides")};
    rules_.clear();
    for (const Rule& rule : profile_.rules) {
      if (rule.selects_params() && (rule.function.empty() || rule.function.matches(function.name)))
        rules_.push_back(&rule);
    }
  }

  Type handle_type(std::string_view name) {
    if (index_by_name(api_.handles, name) == kNone)
      api_.handles.push_back({.name = std::string(name), .prefix = "object"});
    return {.kind = Kind::Handle, .handle = index_by_name(api_.handles, name)};
  }

  Type struct_type(std::initializer_list<const char*> names, Words& words) {
    Type type{.kind = Kind::Struct};
    for (const char* name : names) type.members.push_back({.name = name, .type = read_type(words)});
    return type;
  }

  Type read_type(Words& words) {
    const std::string_view word = take(words);
    Type type = word == "optional" ? read_type(words) : plain_type(word, words);
    if (word == "optional") {
      type.nullable = true;
    } else {
      type.c_type = word;
    }
    return type;
  }

  Type plain_type(std::string_view word, Words& words) {
    using Limits = std::numeric_limits<int64_t>;
    if (word == "tensor" || word == "storage")
      return {.kind = Kind::Handle, .handle = kTensorHandle};
    if (word == "class") return handle_type(take(words));
    if (word == "int") return {.kind = Kind::Int, .min = Limits::min(), .max = Limits::max()};
    if (word == "generator") return {.kind = Kind::Int, .max = 9};  // Its seed.
    if (word == "float" || word == "complex") return {.kind = Kind::Float};
    if (word == "bool") return {.kind = Kind::Bool, .max = 1};
    if (word == "str") return {.kind = Kind::String};
    if (word == "list") {
      const auto length = static_cast<uint32_t>(number_in(take(words)));
      return {.kind = Kind::Array, .members = {{.type = read_type(words)}}, .usual_length = length};
    }
    if (word == "dict")
      return {.kind = Kind::Array, .members = {{.type = struct_type({"key", "value"}, words)}}};
    if (word == "tuple") {
      Type tuple{.kind = Kind::Struct};
      for (int64_t i = 0, count = number_in(take(words)); i < count; ++i)
        tuple.members.push_back({.name = fmt::format("_{}", i), .type = read_type(words)});
      return tuple;
    }
    const int codes = index_by_name(api_.code_sets, word);
    if (codes == kNone)
      throw Unmodelled(fmt::format("its schema has a {}, which no program can make", word));
    Type code{
        .kind = Kind::Code, .max = std::ssize(api_.code_sets[codes].codes) - 1, .codes = codes};
    // So that no program asks for a device that the run has not.
    if (api_.code_sets[codes].cuda == code.max && api_.device == Device::Cpu) --code.max;
    if (word != "scalar") return code;
    return {.kind = Kind::Struct,
            .members = {{.name = "type", .type = code},
                        {.name = "value", .type = {.kind = Kind::Float}}}};
  }

  static void set_role(Type& type, Role role) {
    type.role = role;
    if (type.kind == Kind::Array) set_role(type.members.front().type, role);
  }

  static void set_hints(Type& type, const Place& place) {
    if (type.kind == Kind::Array) return set_hints(type.members.front().type, place);
    const auto literals = [&](std::string_view key) {
      if (type.kind == Kind::Int) return place.literals<int64_t>(key);
      if (type.kind == Kind::Float) return place.literals<double>(key);
      return type.kind == Kind::String ? place.literals<std::string>(key) : std::vector<Literal>();
    };
    type.hints = literals("hints");
    type.values = literals("values");
  }

  void add_argument(Function& function, const Fields& fields) {
    Param param{.name = std::string(fields[1]),
                .type = type_named(fields[2]),
                .is_keyword_only = is_listed(fields[3], "keyword"),
                .is_mutable = is_listed(fields[3], "mutable")};
    Type& type = param.type;
    param.null_is_default = is_listed(fields[3], "default") && !type.nullable;
    type.nullable = type.nullable || param.null_is_default;
    // As a C header would spell it, which is what the rules for tensor libraries select by.
    const Type& element = type.kind == Kind::Array ? type.element() : type;
    const std::string spelling =
        (element.kind == Kind::Int ? "int64_t" : element.c_type) + (&element != &type ? " *" : "");
    const std::vector<CField> no_siblings;
    Place place{.siblings = no_siblings, .index = 0};
    for (const Rule* rule : rules_) {
      if ((rule->param.empty() || rule->param.matches(param.name)) && rule->next.empty() &&
          rule->annotation.empty() && (rule->type.empty() || rule->type.matches(spelling)))
        place.settings.merge(rule->settings);
    }
    set_role(type, param.is_mutable && param.is_keyword_only ? Role::Destination : place.role());
    set_hints(type, place);
    function.params.push_back(std::move(param));
  }

  void add_result(Function& function, std::string_view text) {
    Type type;
    // Any result will do, but only these can be named.
    if (text == "tensor" || text == "list 0 tensor" || text.starts_with("class "))
      type = type_named(text);
    if (type.kind == Kind::Handle) function.single_results.push_back({.handle = type.handle});
    if (type.kind == Kind::Array) function.listed_results = {.handle = kTensorHandle};
    function.result.type.members.push_back({.type = std::move(type)});
  }

  const Profile& profile_;
  std::vector<const Rule*> rules_;  // For the parameters of the latest operator.
  Api api_;
};

}  // namespace

std::string family_name(std::string_view name) {
  const size_t start = name.rfind(':') + 1;
  std::string_view own = name.substr(start, name.find('.') - start);
  while (own.starts_with('_')) own.remove_prefix(1);
  while (own.ends_with('_')) own.remove_suffix(1);
  return std::string(name.substr(0, start)).append(own);
}

Api build_schema_api(std::string_view schemas, const Profile& profile, const Selection& selection,
                     Device device) {
  Api api = Builder(schemas, profile, device).take_api();
  skip_selected(api, selection.skip);
  skip_unreachable_functions(api);
  aim_at_selected(api, selection.only);
  return api;
}

}  // namespace bindsan
