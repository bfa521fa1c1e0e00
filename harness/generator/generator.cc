#include "harness/generator/generator.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bindsan {
namespace {

constexpr int kDeepestMaker = 4;

bool has_role(const Function& function, Role role) {
  return std::ranges::any_of(function.params, [&](const Param& p) { return p.type.role == role; });
}

// A maker's hints for its dtype say which ones it can make.
bool can_make(const Api& api, const Function& maker, const Dtype* dtype) {
  return std::ranges::all_of(maker.params, [&](const Param& param) {
    const Type& type = param.type.kind == Kind::Pointer ? param.type.element() : param.type;
    if (type.kind != Kind::Code || type.hints.empty()) return true;
    return std::ranges::any_of(type.hints, [&](const Literal& hint) {
      const Dtype* hinted = api.code_sets[type.codes].codes[std::get<int64_t>(hint)].dtype;
      return hinted == nullptr || hinted == dtype;
    });
  });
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
  // An exact tensor needs its dtype, and nothing else that is optional.
  const bool is_dtype = type.kind == Kind::Pointer && type.element().kind == Kind::Code &&
                        api_.code_sets[type.element().codes].codes.front().dtype != nullptr;
  if (type.nullable && !is_wanted && (theme.is_exact ? !is_dtype : random_.percent(50))) return {};

  switch (type.kind) {
    case Kind::Handle: {
      const int variable = handle(context, type);
      if (variable != kNone) return Value::of_variable(variable);
      if (!type.nullable) context.has_failed = true;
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

int Generator::handle(Context& context, const Type& type) {
  const bool is_tensor = api_.handles[type.handle].is_tensor;
  int variable = kNone;
  if (context.subject != kNone && context.draft.scope().fits(context.subject, type)) {
    variable = std::exchange(context.subject, kNone);
  } else if (!context.form &&
             (type.ownership == Ownership::Borrowed || api_.handles[type.handle].finish != kNone)) {
    const List<int> live = context.draft.variables_that_fit(type);
    const size_t tensor_reuse = context.has_tensor ? 20 : 50;
    const size_t other_reuse = api_.handles[type.handle].is_arena ? 97 : 70;
    if (!live.empty() && random_.percent(is_tensor ? tensor_reuse : other_reuse))
      variable = random_.pick(live);
  }

  if (variable == kNone && is_tensor) return tensor(context, type);
  if (variable == kNone) {
    const Catalogue::ForHandle& lists = catalogue_.handles[type.handle];
    Wishes wishes{.theme = context.theme};
    wishes.theme->wildness = 0;
    wishes.theme->is_exact = false;
    if (random_.percent(85)) variable = make_with(context, lists.simple_makers, type, wishes);
    if (variable == kNone) variable = make_with(context, lists.makers, type, wishes);
    if (variable != kNone && context.function != kNone && catalogue_.runs_object[context.function])
      prepare(context, variable);
    return variable;
  }
  take_after(context, variable, is_tensor);
  return variable;
}

void Generator::take_after(Context& context, int variable, bool is_tensor) const {
  const Theme& likeness = context.draft.likeness(variable);
  if (!context.has_tensor && (is_tensor || !likeness.shape.empty())) {
    if (is_tensor || context.theme.shape.size() < 2) {
      context.theme.shape = likeness.shape;
    } else {
      std::ranges::fill(context.theme.shape, likeness.shape.back());
    }
    if (likeness.dtype != nullptr) context.theme.dtype = likeness.dtype;
    if (is_tensor && !context.theme.is_exact)
      context.theme.is_on_cuda = likeness.is_on_cuda && api_.device != Device::Cpu;
    context.has_tensor = is_tensor;
  }
}

Theme Generator::theme_for_tensor(Context& context, const Type& type) {
  Theme theme = context.theme;
  theme.is_exact = true;
  theme.wildness = 0;
  const Role role = random_.percent(90) ? type.role : Role::None;
  const bool is_first = role != Role::Destination && !std::exchange(context.has_tensor, true);
  if (role == Role::Destination) {
    if (random_.percent(60)) theme.shape = {0};
  } else if (role == Role::Vector) {
    theme.shape = {theme.shape.empty() ? 1 : random_.pick(theme.shape)};
  } else if (!is_first && random_.percent(role == Role::Index ? 50 : 25)) {
    theme.shape = values_.related_shape(theme.shape);
  }
  if (role == Role::Index) {
    theme.dtype = find_dtype("int64");
    theme.holds_indices = true;
  } else if (role == Role::Mask) {
    theme.dtype = find_dtype("bool");
  } else if (!is_first && random_.percent(theme.variety)) {
    theme.dtype = random_.percent(50) ? find_dtype("int64") : values_.dtype();
    theme.holds_indices = theme.dtype->encoding == Dtype::Encoding::Integer;
  }
  return theme;
}

int Generator::tensor(Context& context, const Type& type) {
  TensorForm form = random_.percent(10) ? TensorForm::Strided : TensorForm::Plain;
  if (context.theme.wildness > 0 && random_.percent(5)) form = TensorForm::Undefined;
  const bool is_first = !context.has_tensor;
  const Theme theme = theme_for_tensor(context, type);
  int variable = new_tensor(context, type, theme, context.form.value_or(form));
  if (variable != kNone && theme.is_on_cuda && !context.draft.likeness(variable).is_on_cuda &&
      context.form.value_or(form) != TensorForm::Undefined) {
    const int moved = make_with(context, catalogue_.handles[type.handle].movers, type,
                                {.theme = theme, .subject = variable});
    if (moved != kNone) variable = moved;
  }
  // In an arena, a tensor stands for the operations that are to compute it.
  if (variable != kNone && context.is_preparing && api_.handles[type.handle].release == kNone &&
      random_.percent(70)) {
    const int computed = make_with(context, catalogue_.handles[type.handle].makers, type,
                                   {.theme = theme, .subject = variable});
    if (computed != kNone) return computed;
  }
  const std::vector<int>& converters = catalogue_.handles[type.handle].converters;
  if (variable == kNone || theme.conversion == 0 || converters.empty() ||
      random_.percent(is_first ? 15 : 50))
    return variable;
  const int converted = make_with(context, {converters[theme.conversion % converters.size()]}, type,
                                  {.theme = theme, .subject = variable});
  return converted != kNone ? converted : variable;
}

int Generator::new_tensor(Context& context, const Type& type, Theme theme, TensorForm form) {
  const Catalogue::ForHandle& lists = catalogue_.handles[type.handle];
  if (form == TensorForm::Undefined && !lists.undefined_makers.empty()) {
    return make_with(context, lists.undefined_makers, type, {.theme = theme});
  }
  if (form == TensorForm::Empty) {
    if (theme.shape.empty()) theme.shape.push_back(0);
    theme.shape.front() = 0;
  }
  int variable = kNone;
  if (form == TensorForm::Strided && (lists.view_makers.empty() || random_.percent(50))) {
    theme.is_strided = true;
    variable = make_with(context, lists.tensor_makers, type, {.theme = theme});
    if (variable != kNone) return variable;
    theme.is_strided = false;
  }
  for (const std::vector<int>* makers :
       {&lists.tensor_makers, &lists.simple_makers, &lists.makers}) {
    if (variable == kNone) variable = make_with(context, *makers, type, {.theme = theme});
  }
  if (variable == kNone || form != TensorForm::Strided) return variable;
  const int view =
      make_with(context, lists.view_makers, type, {.theme = theme, .subject = variable});
  return view != kNone ? view : variable;
}

bool Generator::suits(int maker, const Type& type, const Wishes& wishes) const {
  const Function& function = api_.functions[maker];
  if (function.makes == Makes::Tensor && wishes.theme) {
    return can_make(api_, function, wishes.theme->dtype) &&
           (!wishes.theme->is_strided || has_role(function, Role::Strides));
  }
  if (type.variant == kNone) return true;
  return std::ranges::any_of(function.single_results,
                             [&](const HandleResult& r) { return r.fits(type); });
}

int Generator::make_with(Context& context, const std::vector<int>& makers, const Type& type,
                         const Wishes& wishes) {
  if (makers.empty() || context.depth == kDeepestMaker) return kNone;
  // Of a few makers from a random place in the list, the first that is known to work.
  int chosen = kNone;
  for (size_t i = 0, start = random_.below(makers.size()); i < makers.size(); ++i) {
    const int maker = makers[(start + i) % makers.size()];
    if (!suits(maker, type, wishes)) continue;
    chosen = maker;
    const FunctionExperience& known = experience_.functions[maker];
    const bool is_costly =
        experience_.is_resting(maker) && api_.functions[maker].makes == Makes::Nothing;
    if (!is_costly && (known.successes > 0 || known.calls == 0)) break;
  }
  Draft& draft = context.draft;
  if (chosen == kNone || !add_call({.draft = draft, .depth = context.depth + 1}, chosen, wishes))
    return kNone;
  for (const int result : draft.calls().back().results) {
    if (draft.scope().fits(result, type)) return result;
  }
  return kNone;
}

}  // namespace bindsan
