#include "harness/api/api_builder.h"

#include <algorithm>
#include <cctype>

#include "harness/api/conventions.h"
#include "harness/api/helpers.h"
#include "harness/api/memory_release.h"
#include "harness/support/error.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

void list_results(Function& function) {
  const auto add = [&](const Type& output, bool is_single) {
    for_each_handle(output, [&](const Type& handle) {
      const HandleResult result{.handle = handle.handle,
                                .variant = handle.variant,
                                .ownership = handle.ownership,
                                .parent = handle.parent};
      if (is_single) {
        function.single_results.push_back(result);
      } else if (!function.listed_results) {
        function.listed_results = result;
      }
    });
  };
  add(function.result.type, function.result.type.kind == Kind::Handle);
  for (const Param& param : function.params) {
    const Type& type = param.type;
    if (param.source == Source::Output) {
      add(type, type.kind == Kind::Pointer && type.element().kind == Kind::Handle);
    } else if (type.kind == Kind::Callback && type.callback == CallbackKind::Allocator) {
      add(type.members.back().type, false);
    }
  }
}

// A constructor that is told how large its object is, and not what to put in it.
bool only_reserves(const Function& function) {
  const auto takes = [&](auto is_wanted) {
    return std::ranges::any_of(function.params, [&](const Param& param) {
      const Type& type = param.type.kind == Kind::Array ? param.type.element() : param.type;
      return param.source == Source::Program && is_wanted(type.kind);
    });
  };
  return !function.single_results.empty() &&
         mentions_any(lower_case(function.name), {"new", "create", "make"}) &&
         takes([](Kind kind) { return kind == Kind::Int; }) &&
         !takes([](Kind kind) { return kind == Kind::Float; });
}

class Builder {
 public:
  Builder(const std::vector<Declaration>& declarations, const Profile& profile,
          const Selection& selection)
      : profile_(profile) {
    add_functions(declarations);
    apply_general_settings(profile.general, api_);
    api_.setup = functions_named(profile.general, "setup");
    add_table(declarations);
    add_error_channel();
    add_handle_types();
    add_code_sets();
    for (size_t i = 0; i < declarations_.size(); ++i) model(*declarations_[i], api_.functions[i]);
    mark_release_functions();
    check_service_functions();
    skip_selected(api_, selection.skip);
    skip_unreachable_functions(api_);
    aim_at_selected(api_, selection.only);
    for (Function& function : api_.functions) function.is_aimed &= !function.is_helper;
  }

  Api take() { return std::move(api_); }

 private:
  void add_functions(const std::vector<Declaration>& declarations) {
    const std::string table = profile_.table.text("type");
    const Pattern imports = profile_.general.pattern("imports");
    for (const Declaration& declaration : declarations) {
      const bool in_table = !table.empty() && declaration.table == table;
      const bool is_promised = declaration.in_named_header && declaration.has_c_linkage;
      if (!in_table && !declaration.is_exported && !is_promised) continue;
      if (imports.matches(declaration.name)) continue;
      api_.function_by_name[declaration.name] = static_cast<int>(api_.functions.size());
      api_.functions.push_back(
          {.name = declaration.name,
           .file = declaration.file,
           .line = declaration.line,
           .table_slot = in_table ? std::optional(declaration.slot) : std::nullopt,
           .is_available = in_table || declaration.is_exported,
           .is_helper = declaration.table == kHelperTable});
      declarations_.push_back(&declaration);
    }
  }

  void add_table(const std::vector<Declaration>& declarations) {
    const Settings& table = profile_.table;
    if (table.find("type") == nullptr) return;
    const int entry = function_named(table, "entry");
    if (entry == kNone)
      throw InputError("{}: [table] needs an 'entry'", table.find("type")->origin);
    api_.table = {.entry = api_.functions[entry].name, .version = table.integer("version")};
    if (const Setting* selector = table.find("selector")) {
      const int index = index_by_name(declarations, table.text("selector"));
      if (index == kNone || declarations[index].table.empty()) {
        throw InputError("{}: no table has a slot '{}'", selector->origin, table.text("selector"));
      }
      api_.table->selector = declarations[index].name;
      api_.table->selector_slot = declarations[index].slot;
    }
  }

  void add_error_channel() {
    const Settings& errors = profile_.errors;
    api_.errors = {.poll = function_named(errors, "poll"),
                   .make = function_named(errors, "make"),
                   .code = function_named(errors, "code"),
                   .clear = function_named(errors, "clear"),
                   .message = function_named(errors, "message"),
                   .release = read_memory_release(errors.find("release"), api_, {}),
                   .success = errors.integer("success")};
    if ((api_.errors.make == kNone) != (api_.errors.code == kNone)) {
      throw InputError("{}: a status object needs both 'make' and 'code'",
                       errors.find(api_.errors.make != kNone ? "make" : "code")->origin);
    }
  }

  int function_named(const Setting& setting) const {
    const auto& name = std::get<std::string>(setting.items.front());
    const int index = api_.find_function(name);
    if (index != kNone && api_.functions[index].is_available) return index;
    if (index != kNone)
      throw InputError("{}: the library does not export '{}'", setting.origin, name);
    std::vector<std::string> known;
    known.reserve(api_.functions.size());
    for (const Function& function : api_.functions) known.push_back(function.name);
    throw InputError("{}: the headers declare no function '{}'{}", setting.origin, name,
                     suggestion(name, known));
  }

  int function_named(const Settings& settings, std::string_view key) const {
    const Setting* setting = settings.find(key);
    return setting != nullptr ? function_named(*setting) : kNone;
  }

  std::vector<int> functions_named(const Settings& settings, std::string_view key) const {
    std::vector<int> functions;
    for (const Literal& name : settings.list(key)) {
      functions.push_back(function_named({.items = {name}, .origin = settings.find(key)->origin}));
    }
    return functions;
  }

  void add_handle_types() {
    for (const auto& [name, settings] : profile_.handles) {
      std::string prefix = settings.text("prefix");
      if (prefix.empty()) prefix = settings.flag("tensor") ? "t" : "h";
      if (!std::ranges::all_of(prefix, [](unsigned char c) { return std::isalpha(c) != 0; })) {
        throw InputError("{}: a prefix is made of letters", settings.find("prefix")->origin);
      }
      const bool is_idle =
          settings.flag("helper") && std::ranges::none_of(api_.functions, &Function::is_helper);
      api_.handles.push_back({.name = name,
                              .prefix = prefix,
                              .release = is_idle ? kNone : function_named(settings, "release"),
                              .copy = function_named(settings, "copy"),
                              .read = function_named(settings, "read"),
                              .finish = function_named(settings, "finish"),
                              .backward = functions_named(settings, "backward"),
                              .is_tensor = settings.flag("tensor"),
                              .is_thread_bound = settings.flag("thread_bound"),
                              .is_arena = settings.flag("arena"),
                              .is_shared = settings.flag("shared"),
                              .variants = settings.texts("variants")});
    }
  }

  void add_enums(const CType& type) {
    if (type.kind != CType::Kind::Int) {
      for (const CField& member : type.members) add_enums(member.type);
    } else if (!type.members.empty() &&
               index_by_name(api_.code_sets, type.names.front()) == kNone) {
      CodeSet& set = api_.code_sets.emplace_back(CodeSet{.name = type.names.front()});
      for (const CField& code : type.members) {
        set.codes.push_back({.name = code.name, .value = code.value, .is_enumerator = true});
      }
    }
  }

  void add_code_sets() {
    for (const auto& [name, codes] : profile_.code_sets) {
      CodeSet& set = api_.code_sets.emplace_back(CodeSet{.name = name});
      for (const auto& [code, setting] : codes) {
        const auto* value = std::get_if<int64_t>(&setting.items.front());
        set.codes.push_back({.name = code,
                             .value = value != nullptr ? *value : 0,
                             .getter = value != nullptr ? kNone : function_named(setting),
                             .dtype = find_stated_dtype(code)});
      }
    }
    for (const Declaration* declaration : declarations_) add_enums(declaration->signature);
    for (CodeSet& set : api_.code_sets) {
      const auto cuda = std::ranges::find_if(set.codes, [](const Code& code) {
        return code.name.ends_with("cuda") || code.name.ends_with("CUDA") ||
               code.name.ends_with("Cuda");
      });
      if (cuda != set.codes.end()) set.cuda = static_cast<int>(cuda - set.codes.begin());
    }
  }

  void model(const Declaration& declaration, Function& function) const {
    const Settings settings = function_settings(function.name, profile_);
    function.spatial_rank =
        static_cast<int>(std::clamp<int64_t>(settings.integer("spatial"), 0, 3));
    const std::string makes = settings.text("makes");
    if (makes == "tensor") function.makes = Makes::Tensor;
    if (makes == "view") function.makes = Makes::View;
    if (makes == "conversion") function.makes = Makes::Conversion;
    if (makes == "undefined") function.makes = Makes::Undefined;

    function.skip_reason = function.is_available ? settings.text("skip") : "not exported";
    if (declaration.is_variadic) function.skip_reason = "takes a variable number of arguments";
    if (!function.is_callable()) return;
    try {
      apply_conventions(declaration, profile_, api_, function);
      list_results(function);
      if (settings.find("failure") != nullptr) {
        const Kind result = function.result.type.kind;
        if (result == Kind::Void || result == Kind::Float || result == Kind::Struct) {
          throw InputError("{}: only an integer or a pointer can say 'failure'",
                           settings.find("failure")->origin);
        }
        function.failure = settings.integer("failure");
      }
      function.leaves_memory_unset =
          settings.find("uninitialised") != nullptr
              ? settings.flag("uninitialised")
              : names_unset_memory(function.name) || only_reserves(function);
    } catch (const Unmodelled& reason) {
      function.skip_reason = reason.what();
      function.blocker = reason.blocker();
    } catch (const InputError& error) {
      throw InputError("{} (in {})", error.what(), function.name);
    }
  }

  static bool takes_only(const Function& function, Kind kind) {
    const auto is_input = [](const Param& param) { return param.source == Source::Program; };
    return function.is_callable() && std::ranges::count_if(function.params, is_input) == 1 &&
           std::ranges::find_if(function.params, is_input)->type.kind == kind;
  }

  void require_one_handle(int index, std::string_view purpose) const {
    if (index == kNone || takes_only(api_.functions[index], Kind::Handle)) return;
    const Function& function = api_.functions[index];
    throw InputError("the profile uses {} as {}, so it must take just one handle{}", function.name,
                     purpose, function.is_callable() ? "" : ", but: " + function.skip_reason);
  }

  void mark_release_functions() {
    for (int handle = 0; handle < std::ssize(api_.handles); ++handle) {
      const int release = api_.handles[handle].release;
      require_one_handle(release, "a release function");
      require_one_handle(api_.handles[handle].copy, "a copy function");
      require_one_handle(api_.handles[handle].read, "a read function");
      if (release == kNone) continue;
      api_.functions[release].releases = handle;
      for (Param& param : api_.functions[release].params) param.type.ownership = Ownership::Owned;
    }
  }

  void check_queries(const Expression& expression) const {
    if (expression.op == Expression::Op::Query) {
      require_one_handle(static_cast<int>(expression.value), "a query");
    }
    for (const Expression& operand : expression.operands) check_queries(operand);
  }

  void check_services(const Type& type) {
    check_queries(type.length.expression);
    if (type.within) check_queries(*type.within);
    reserve(type.release.function, "releases memory for the host");
    for (const Param& member : type.members) check_services(member.type);
  }

  void reserve(int index, const char* reason) {
    if (index == kNone) return;
    api_.functions[index].skip_reason = reason;
    api_.functions[index].is_service = true;
  }

  static void require_constants(const Function& setup) {
    const auto is_constant = [](const Param& param) {
      return param.source == Source::Fixed && param.fixed.op == Expression::Op::Constant;
    };
    if (setup.params.size() > kMostSetupParams || !std::ranges::all_of(setup.params, is_constant)) {
      throw InputError(
          "the profile has {} in 'setup', so it needs a 'fixed' number or null for each parameter, "
          "and at most {} of them",
          setup.name, kMostSetupParams);
    }
  }

  // The functions that the executor calls on its own account.
  void check_service_functions() {
    for (const Function& function : api_.functions) {
      if (function.precondition) check_queries(*function.precondition);
      check_services(function.result.type);
      for (const Param& param : function.params) {
        check_queries(param.fixed);
        check_services(param.type);
      }
    }
    for (const int index : api_.setup) {
      require_constants(api_.functions[index]);
      reserve(index, "called once, before any program");
    }
    const ErrorChannel& errors = api_.errors;
    for (const int reader : {errors.poll, errors.code}) {
      if (reader == kNone) continue;
      api_.functions[reader].result.type =
          error_type(declarations_[reader]->signature.members.back().type);
    }
    if (errors.message != kNone) {
      api_.errors.message_takes_error = declarations_[errors.message]->signature.members.size() > 1;
    }
    for (const int index : errors.functions()) reserve(index, "part of the error channel");
  }

  const Profile& profile_;
  std::vector<const Declaration*> declarations_;  // Of api_.functions.
  Api api_;
};

}  // namespace

Api build_api(const std::vector<Declaration>& declarations, const Profile& profile,
              const Selection& selection) {
  return Builder(declarations, profile, selection).take();
}

}  // namespace bindsan
