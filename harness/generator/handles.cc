// The part of Generator that finds or makes the handles that a call needs.
#include <algorithm>
#include <utility>

#include "harness/generator/generator.h"

namespace bindsan {
namespace {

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

// What an object is made from decides what it does when it runs, as data does for a learner.
bool Generator::is_for_run(const Context& context) const {
  return context.makes_for_run ||
         (context.function != kNone && catalogue_.runs_object[context.function]);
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
    if (variable != kNone && is_for_run(context)) prepare(context, variable);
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
  if (chosen == kNone ||
      !add_call({.draft = draft, .depth = context.depth + 1, .makes_for_run = is_for_run(context)},
                chosen, wishes))
    return kNone;
  for (const int result : draft.calls().back().results) {
    if (draft.scope().fits(result, type)) return result;
  }
  return kNone;
}

}  // namespace bindsan
