#include "harness/generator/generator.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bindsan {
namespace {

// For a type that may be null.
bool is_left_out(const Api& api, const Type& type, const Theme& theme, bool is_wary,
                 Random& random) {
  const bool is_managed = api.front_end == FrontEnd::Assembly;
  if (type.is_seldom_null) return random.percent(theme.wildness / 10);
  // A method of .NET may have many optional parameters, and each is a way to fail.
  const size_t usual = is_managed ? 70 : 50;
  if (!theme.is_exact) return random.percent(is_wary ? 97 : usual);
  // An exact tensor needs its dtype, and nothing else that is optional.
  if (type.kind != Kind::Pointer && !is_managed) return true;
  const Type& held = type.kind == Kind::Pointer ? type.element() : type;
  return held.role != Role::Gradient &&
         (held.kind != Kind::Code || api.code_sets[held.codes].codes.front().dtype == nullptr);
}

}  // namespace

Generator::Generator(const Api& api, const Experience& experience, Random& random)
    : api_(api), experience_(experience), random_(random), catalogue_(api), values_(api, random) {}

int Generator::choose_function() {
  constexpr int kMostDraws = 100;
  // Much else may wait for one of these.
  if (!catalogue_.runners.empty() && experience_.favourite_count == 0 && random_.percent(10)) {
    const int runner = random_.pick(catalogue_.runners);
    const FunctionExperience& known = experience_.functions[runner];
    if (!experience_.is_resting(runner) ||
        (known.successes == 0 && known.crashes == 0 && random_.percent(25)))
      return runner;
  }
  int extra_draws = random_.percent(25) ? 8 : 0;
  int function = kNone;
  const size_t favourites = experience_.favourite_count;
  // The others get a share, since a change may reach further than its code shows.
  const int draws_of_favourites = favourites > 0 && random_.percent(95) ? kMostDraws / 2 : 0;
  for (int i = 0; i < kMostDraws; ++i) {
    function = i < draws_of_favourites ? experience_.favourites[random_.below(favourites)]
                                       : random_.pick(catalogue_.callable);
    if (experience_.is_resting(function)) continue;
    if (experience_.functions[function].successes == 0 || extra_draws-- == 0) break;
  }
  return function;
}

Program Generator::generate(int function) {
  Draft draft(api_);
  add_call(draft, function);
  while (random_.percent(55)) {
    const List<int> live = draft.live_variables();
    if (live.empty()) break;
    if (random_.percent(25)) {
      add_release(draft, random_.pick(live), random_.percent(5));
    } else {
      add_use(draft, random_.percent(60) ? live.back() : random_.pick(live));
    }
  }
  return draft.finish();
}

bool Generator::add_use(Draft& draft, int variable) {
  constexpr int kMostDraws = 12;
  const std::vector<int>& users =
      catalogue_.handles[draft.scope().variables()[variable].handle].users;
  for (int i = 0; i < kMostDraws && !users.empty(); ++i) {
    if (add_use(draft, variable, random_.pick(users))) return true;
  }
  return false;
}

bool Generator::add_use(Draft& draft, int variable, int user) {
  bool fits = false;
  for_each_handle_input(api_.functions[user], [&](const Type& type) {
    fits = fits || draft.scope().fits(variable, type);
  });
  return fits && !experience_.is_resting(user) && add_call(draft, user, {.subject = variable});
}

bool Generator::add_release(Draft& draft, int variable, bool on_finalizer) {
  const HandleType& handle = api_.handles[draft.scope().variables()[variable].handle];
  if (handle.release == kNone) return false;
  if (api_.front_end == FrontEnd::Assembly) {
    const bool drops = on_finalizer || handle.dispose == kNone;
    return draft.add(call_on(api_, drops ? handle.release : handle.dispose, variable));
  }
  Call call = call_on(api_, handle.release, variable);
  call.on_finalizer = on_finalizer && !handle.is_thread_bound;
  return draft.add(std::move(call));
}

bool Generator::add_call(Draft& draft, int function, const Wishes& wishes) {
  return add_call(Context{.draft = draft}, function, wishes);
}

Theme Generator::theme_for(int function) {
  const FunctionExperience& known = experience_.functions[function];
  Theme theme = values_.theme(api_.functions[function], known.successes > 0);
  const size_t count = std::min<size_t>(known.accepted_count, known.accepted.size());
  if (count == 0 || random_.percent(50)) return theme;
  const AcceptedTensor tensor = known.accepted[random_.below(count)];
  const auto extents =
      std::span(tensor.extents).first(std::min<size_t>(tensor.rank, tensor.extents.size()));
  theme.shape.assign(extents.begin(), extents.end());
  if (api_.functions[function].spatial_rank == 0)
    theme.spatial_rank = std::max<size_t>(extents.size(), 3) - 2;
  if (const Dtype* dtype = find_dtype(
          std::string_view(tensor.dtype.data(), strnlen(tensor.dtype.data(), tensor.dtype.size()))))
    theme.dtype = dtype;
  return theme;
}

bool Generator::add_call(Context context, int function, const Wishes& wishes) {
  context.theme = wishes.theme ? *wishes.theme : theme_for(function);
  if (context.depth > 0) context.theme.conversion = 0;
  context.subject = wishes.subject;
  context.function = function;
  Call call{.function = function,
            .args = record(context, api_.functions[function].params, &wishes)};
  context.draft.name_results(
      call, std::clamp<size_t>(experience_.functions[function].listed_handles, 1, 3));
  return !context.has_failed && context.draft.add(std::move(call));
}

std::optional<Value> Generator::make_value(Draft& draft, const Type& type, const Theme& theme) {
  Context context{.draft = draft, .theme = theme, .has_tensor = true};
  Value result = value(context, type);
  return context.has_failed ? std::nullopt : std::optional(std::move(result));
}

List<Value> Generator::record(Context& context, const std::vector<Param>& params,
                              const Wishes* wishes) {
  List<Value> values(params.size());
  for (int i = 0; i < std::ssize(params) && !context.has_failed; ++i) {
    if (params[i].starts_version && random_.percent(25)) {
      values.resize(i);
      break;
    }
    if (params[i].source != Source::Program) continue;
    std::optional<size_t> length;
    const Type* array = counted_array(params[i]);
    for (int earlier = 0; array != nullptr && earlier < i; ++earlier) {
      const Type* other = counted_array(params[earlier]);
      if (other != nullptr && other->length.param == array->length.param &&
          !values[earlier].is_null()) {
        length = values[earlier].items.size();
      }
    }
    if (wishes != nullptr) {
      context.form =
          i == wishes->special_param ? std::optional(wishes->special_form) : std::nullopt;
    }
    values[i] = value(context, params[i].type, length);
  }
  return values;
}

Value Generator::value(Context& context, const Type& type, std::optional<size_t> length) {
  const Theme& theme = context.theme;
  const bool is_wanted = context.form || (context.subject != kNone && type.kind == Kind::Handle);
  // A maker that has crashed is still needed, and is safest with nothing optional.
  const bool is_wary = context.depth > 0 && context.function != kNone &&
                       experience_.functions[context.function].crashes > 0;
  if (type.nullable && !is_wanted && is_left_out(api_, type, theme, is_wary, random_)) return {};

  switch (type.kind) {
    case Kind::Handle: {
      const int variable = handle(context, type);
      if (variable != kNone) return Value::of_variable(variable);
      if (!type.nullable || type.is_seldom_null) context.has_failed = true;
      return {};
    }
    case Kind::Pointer: {
      const bool had_failed = context.has_failed;
      Value pointee = value(context, type.element(), length);
      if (type.nullable && pointee.is_null()) context.has_failed = had_failed;
      return pointee;
    }
    case Kind::Array:
      return array(context, type, length);
    case Kind::Struct:
      return Value::of_list(record(context, type.members, nullptr));
    case Kind::Callback: {
      Type returned = type.members.back().type;
      const bool captures =
          returned.kind == Kind::Handle && (callback_needs_handle(type) || random_.percent(20));
      returned.ownership = Ownership::Borrowed;
      returned.nullable = false;
      return Value::of_list(captures ? List<Value>{value(context, returned)} : List<Value>());
    }
    default: {
      std::optional<Value> known = type.values.empty() ? known_value(context, type) : std::nullopt;
      return known ? std::move(*known) : values_.scalar(type, theme);
    }
  }
}

std::optional<Value> Generator::known_value(const Context& context, const Type& type) {
  if (type.kind == Kind::String) {
    // What is looked up by name must have been stored under that name.
    const List<std::string_view> earlier =
        type.hints.empty() ? context.draft.strings() : List<std::string_view>();
    if (!earlier.empty() && random_.percent(30))
      return Value::of_text(std::string(random_.pick(earlier)));
    const Vocabulary& vocabulary = experience_.vocabulary;
    std::string word =
        context.function == kNone ? "" : vocabulary.accepted_by(context.function, random_);
    if (!word.empty() && random_.percent(50)) return Value::of_text(std::move(word));
    word = vocabulary.quoted_in_errors(random_);
    if (!word.empty() && random_.percent(type.hints.empty() ? 35 : 5))
      return Value::of_text(std::move(word));
  }
  if (type.kind != Kind::Int || type.role != Role::ElementCount || context.theme.is_exact)
    return std::nullopt;
  const int64_t count = context.draft.latest_count();
  return count > 0 && count >= type.min && count <= type.max && random_.percent(60)
             ? std::optional(Value::of_int(count))
             : std::nullopt;
}

void Generator::prepare(Context& context, int variable) {
  const Catalogue::ForHandle& lists =
      catalogue_.handles[context.draft.scope().variables()[variable].handle];
  while (!lists.setters.empty() && context.depth + 1 < kDeepestMaker && random_.percent(50)) {
    const int setter =
        random_.pick(!lists.feeders.empty() && random_.percent(50) ? lists.feeders : lists.setters);
    if (experience_.is_resting(setter)) continue;
    add_call({.draft = context.draft, .depth = context.depth + 1, .is_preparing = true}, setter,
             {.subject = variable});
  }
}

Value Generator::array(Context& context, const Type& type, std::optional<size_t> length) {
  Value list = Value::of_list({});
  const Type& element = type.element();
  if (type.length.constant()) length = *type.length.constant();
  if (const std::optional<Shape> whole = values_.whole_array(type, context.theme)) {
    for (const int64_t number : *whole) {
      list.items.push_back(Value::of_int(std::clamp(number, element.min, element.max)));
    }
    if (!length && (!whole->empty() || type.length.from != Length::From::Expression))
      length = whole->size();
  }
  if (!length) length = values_.array_length(type, context.theme);
  if (context.form && *length == 0) length = 1;
  if (list.items.size() > *length) list.items.resize(*length);
  while (list.items.size() < *length) list.items.push_back(value(context, element));
  return list;
}

}  // namespace bindsan
