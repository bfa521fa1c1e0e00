#include "harness/api/assembly_model.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "harness/api/api_builder.h"
#include "harness/api/assembly_rules.h"
#include "harness/api/listing_fields.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

using Fields = std::vector<std::string_view>;

// The runner lists these two first.
constexpr int kObjectHandle = 0;
constexpr int kSpanHandle = 1;

std::vector<int> numbers_in(std::string_view list) {
  std::vector<int> numbers;
  for (const std::string_view number : split(list, ',')) {
    if (!number.empty()) numbers.push_back(static_cast<int>(number_in(number)));
  }
  return numbers;
}

const Dtype* dtype_named(std::string_view name) {
  static const std::map<std::string, std::string, std::less<>> in_dotnet = {
      {"float", "float32"},
      {"single", "float32"},
      {"double", "float64"},
      {"half", "float16"},
      {"complexfloat32", "complex64"},
      {"complexfloat64", "complex128"},
      {"byte", "uint8"},
      {"boolean", "bool"}};
  const auto alias = in_dotnet.find(lower_case(name));
  return find_dtype(alias != in_dotnet.end() ? alias->second : lower_case(name));
}

// A function's name is as much of its key as tells it from its overloads. Every other start of a
// key is understood too, so that a saved program outlives a change of those.
void name_overloads(Api& api) {
  const auto starts_of = [](const std::string& key) {
    std::vector<std::string> starts;
    for (size_t end = 0; end != std::string::npos;)
      starts.push_back(key.substr(0, end = key.find('$', end + 1)));
    return starts;
  };
  std::unordered_map<std::string, int> sharers;
  for (int i = 0; i < std::ssize(api.functions); ++i) {
    for (const std::string& start : starts_of(api.functions[i].managed.key)) ++sharers[start];
    api.function_by_name[api.functions[i].managed.key] = i;
  }
  for (int i = 0; i < std::ssize(api.functions); ++i) {
    Function& function = api.functions[i];
    for (const std::string& start : starts_of(function.managed.key) | std::views::reverse) {
      api.function_by_name.try_emplace(start, i);
      if (sharers[start] == 1) function.name = start;
    }
  }
}

class ListingReader {
 public:
  ListingReader(std::string_view listing, const Profile& profile) : profile_(profile) {
    api_.front_end = FrontEnd::Assembly;
    apply_general_settings(profile.general, api_);
    for (const std::string_view line : split(trim(listing), '\n')) read(split(line, '\t'));
    AssemblyRules rules(profile);
    for (Function& function : api_.functions) rules.apply(api_, function);
    add_builtins();
    name_overloads(api_);
    for (int handle = 0; handle < std::ssize(api_.handles); ++handle) add_services(handle);
  }

  Api take_api() { return std::move(api_); }

 private:
  void read(Fields fields) {
    fields.resize(7);
    if (fields[0] == "handle") add_handle(fields);
    if (fields[0] == "form") add_form(fields);
    if (fields[0] == "code") add_code(fields);
    if (fields[0] == "member") add_member(fields);
    if (fields[0] == "param") add_param(fields);
    if (fields[0] == "result") add_result(fields);
  }

  Settings settings_of(const HandleType& handle) const {
    const int index = index_by_name(profile_.handles, handle.name);
    return index == kNone ? Settings() : profile_.handles[index].settings;
  }

  void add_handle(const Fields& fields) {
    HandleType& handle = api_.handles.emplace_back(HandleType{
        .name = std::ssize(api_.handles) == kSpanHandle ? "Span" : std::string(fields[1]),
        .bases = numbers_in(fields[3]),
        .host_text = std::string(fields[2])});
    handle.is_tensor = handle.name == "Tensor" || settings_of(handle).flag("tensor");
    handle.prefix =
        handle.is_tensor ? "t" : lower_case(handle.name.substr(0, handle.name.find('_')));
    if (std::isdigit(static_cast<unsigned char>(handle.prefix.back())) != 0) handle.prefix += '_';
  }

  void add_form(const Fields& fields) {
    static const std::map<std::string_view, Kind> kinds = {
        {"bool", Kind::Bool},        {"int", Kind::Int},       {"float", Kind::Float},
        {"enum", Kind::Code},        {"handle", Kind::Handle}, {"string", Kind::String},
        {"array", Kind::Array},      {"struct", Kind::Struct}, {"content", Kind::FileContent},
        {"callback", Kind::Callback}};
    Type type{.kind = kinds.at(fields[1]), .c_type = std::string(fields[2])};
    type.host_text = fields[3];
    for (const int part : numbers_in(fields[4])) {
      type.members.push_back(
          {.name = "_" + std::to_string(type.members.size()), .type = forms_.at(part)});
    }
    const std::string_view details = fields[5];
    if (type.kind == Kind::Bool) type.max = 1;
    if (type.kind == Kind::Handle) type.handle = static_cast<int>(number_in(details));
    if (type.kind == Kind::Int) {
      type.min = number_in(details);
      type.max = number_in(details.substr(details.find(',') + 1));
    } else if (type.kind == Kind::Code) {
      type.codes = static_cast<int>(api_.code_sets.size());
      api_.code_sets.push_back({.name = type.c_type});
    } else if (type.kind == Kind::Callback) {
      if (type.members.empty()) type.members.emplace_back();
      type.members.back().host_default = details;
    }
    forms_.push_back(std::move(type));
  }

  void add_code(const Fields& fields) {
    std::vector<Code>& codes = api_.code_sets.back().codes;
    Code code{.name = std::string(fields[1]),
              .value = number_in(fields[2]),
              .dtype = dtype_named(fields[1]),
              .host_text = std::string(fields[3])};
    const bool is_most_ordinary = code.dtype == find_dtype("float32");
    codes.insert(is_most_ordinary ? codes.begin() : codes.end(), std::move(code));
    forms_.back().max = std::ssize(codes) - 1;
  }

  void add_member(const Fields& fields) {
    const std::string key(fields[1]);
    Function& function = api_.functions.emplace_back(Function{.name = key, .is_available = true});
    function.skip_reason = function.blocker = fields[4];
    function.managed = {.key = key,
                        .family = key.substr(0, key.find('$')),
                        .text = std::string(fields[2]),
                        .is_void = is_listed(fields[3], "void"),
                        .is_dispose = is_listed(fields[3], "dispose"),
                        .gives_shared = is_listed(fields[3], "shared"),
                        .is_global = is_listed(fields[3], "global")};
  }

  void add_param(const Fields& fields) {
    Param& param = api_.functions.back().params.emplace_back(Param{.name = std::string(fields[1])});
    param.host_default = fields[4];
    param.null_is_default = is_listed(fields[3], "optional");
    if (fields[2] == "-1") {
      param.source = Source::Harness;  // The runner fills it in.
      return;
    }
    Type& type = param.type = forms_.at(number_in(fields[2]));
    const bool is_optional = param.null_is_default || is_listed(fields[3], "nullable");
    type.is_seldom_null = !is_optional && is_listed(fields[3], "reference");
    type.nullable = is_optional || type.is_seldom_null;
  }

  void add_result(const Fields& fields) {
    Function& function = api_.functions.back();
    const HandleResult result{.handle = static_cast<int>(number_in(fields[1]))};
    function.managed.result_texts.emplace_back(fields[2]);
    if (fields[3] == "single") {
      function.single_results.push_back(result);
    } else {
      function.listed_results = result;
    }
  }

  int add_builtin(const char* name, Builtin builtin, Type subject) {
    Function& function = api_.functions.emplace_back(Function{.name = name,
                                                              .is_available = true,
                                                              .is_service = true,
                                                              .is_aimed = false,
                                                              .builtin = builtin});
    function.params = {{.name = "object", .type = std::move(subject)}};
    function.managed = {.key = name, .family = name};
    return static_cast<int>(api_.functions.size()) - 1;
  }

  void add_builtins() {
    api_.handles.at(kSpanHandle).read =
        add_builtin("read", Builtin::Read, {.kind = Kind::Handle, .handle = kSpanHandle});
    const int drop =
        add_builtin("drop", Builtin::Drop,
                    {.kind = Kind::Handle, .handle = kObjectHandle, .ownership = Ownership::Owned});
    api_.functions[drop].releases = kObjectHandle;
    for (HandleType& handle : api_.handles) handle.release = drop;
    // No span can be passed as an object.
    api_.handles[kSpanHandle].bases.clear();
    api_.handles[kSpanHandle].release = kNone;
  }

  // Of the overloads with that name, the first that needs nothing but such an object.
  int method_on(int handle, const std::string& family) const {
    const auto is_optional = [](const Param& param) { return param.null_is_default; };
    const auto found = std::ranges::find_if(api_.functions, [&](const Function& function) {
      return function.managed.family == family && function.is_callable() &&
             !function.params.empty() && function.params.front().type.handle == handle &&
             std::ranges::all_of(function.params | std::views::drop(1), is_optional);
    });
    return found == api_.functions.end() ? kNone : static_cast<int>(found - api_.functions.begin());
  }

  void add_services(int index) {
    HandleType& handle = api_.handles[index];
    const Settings settings = settings_of(handle);
    if (const int read =
            settings.find("read") != nullptr ? method_on(index, settings.text("read")) : kNone;
        read != kNone && api_.functions[read].params.size() == 1)
      handle.read = read;
    for (const std::string& step : settings.texts("backward"))
      handle.backward.push_back(method_on(index, step));
    if (std::ranges::count(handle.backward, kNone) > 0) handle.backward.clear();

    // That of the most derived type, so that a finding names it.
    for (int i = 0, nearest = kObjectHandle; i < std::ssize(api_.functions); ++i) {
      const Function& function = api_.functions[i];
      if (!function.managed.is_dispose || !function.is_callable()) continue;
      const int owner = function.params.front().type.handle;
      if (!api_.is_a(index, owner) || !api_.is_a(owner, nearest)) continue;
      handle.dispose = i;
      nearest = owner;
    }
  }

  const Profile& profile_;
  std::vector<Type> forms_;
  Api api_;
};

}  // namespace

Api build_assembly_api(std::string_view listing, const Profile& profile,
                       const Selection& selection) {
  Api api = ListingReader(listing, profile).take_api();
  skip_selected(api, selection.skip);
  skip_unreachable_functions(api);
  aim_at_selected(api, selection.only);
  for (HandleType& handle : api.handles) {
    if (handle.dispose != kNone && !api.functions[handle.dispose].is_callable())
      handle.dispose = kNone;
  }
  return api;
}

}  // namespace bindsan
