#include "harness/generator/sweep.h"

#include <algorithm>
#include <memory>

#include "harness/generator/generator.h"

namespace bindsan {
namespace {

// Keeps the sweep linear in the size of the model.
constexpr size_t kMostUsersOfNewObject = 48;

class Sweeper {
 public:
  explicit Sweeper(const Api& api) : api_(api), generator_(api, *no_experience_, random_) {}

  std::vector<Program> run() {
    const std::vector<int>& callable = generator_.catalogue().callable;
    // Breadth first, so that even a short run calls every function.
    for (const int function : callable) sweep_releases(function, /*oldest_first=*/true);
    // An assembly has thousands, and each gets its worst moments once it works.
    if (api_.front_end == FrontEnd::Assembly) return std::move(programs_);
    for (const int function : callable) {
      sweep_releases(function, /*oldest_first=*/false);
      sweep_tensor_forms(function);
      sweep_new_objects(function);
    }
    return std::move(programs_);
  }

 private:
  Wishes plain_wishes(int function) const {
    const size_t spatial_rank = api_.functions[function].spatial_rank;
    return {.theme = Theme{.shape = Shape(spatial_rank + 2, 2),
                           .dtype = find_dtype("float32"),
                           .spatial_rank = std::max<size_t>(spatial_rank, 1),
                           .is_on_cuda = api_.device != Device::Cpu}};
  }

  void sweep_releases(int function, bool oldest_first, int tries = 8) {
    Draft draft(api_);
    // A handle at the end of a long chain of makers may take several tries.
    if (!generator_.add_call(draft, function, plain_wishes(function)))
      return tries > 1 ? sweep_releases(function, oldest_first, tries - 1) : void();
    List<int> live = api_.front_end == FrontEnd::Assembly ? List<int>() : draft.live_variables();
    if (!oldest_first) std::ranges::reverse(live);
    for (size_t i = 0; i < live.size(); ++i) {
      const bool is_last = i + 1 == live.size();
      if (is_last) add_read(draft, live[i]);
      generator_.add_release(draft, live[i], /*on_finalizer=*/i == 0 || is_last);
    }
    programs_.push_back(draft.finish());
  }

  void add_read(Draft& draft, int variable) {
    const int read = api_.handles[draft.scope().variables()[variable].handle].read;
    if (!draft.scope().is_live(variable)) return;
    if (read == kNone) {
      generator_.add_use(draft, variable);
    } else {
      generator_.add_call(draft, read, {.subject = variable});
    }
  }

  void sweep_tensor_forms(int function) {
    const std::vector<Param>& params = api_.functions[function].params;
    for (int i = 0; i < std::ssize(params); ++i) {
      int tensor = kNone;
      for_each_handle(params[i].type, [&](const Type& type) {
        if (api_.handles[type.handle].is_tensor) tensor = type.handle;
      });
      if (tensor == kNone || params[i].source != Source::Program) continue;
      const bool has_undefined = !generator_.catalogue().handles[tensor].undefined_makers.empty();
      for (const TensorForm form :
           {TensorForm::Undefined, TensorForm::Empty, TensorForm::Strided}) {
        if (form == TensorForm::Undefined && !has_undefined) continue;
        Wishes wishes = plain_wishes(function);
        wishes.special_param = i;
        wishes.special_form = form;
        Draft draft(api_);
        if (generator_.add_call(draft, function, wishes)) programs_.push_back(draft.finish());
      }
    }
  }

  void sweep_new_objects(int maker) {
    const std::vector<HandleResult>& results = api_.functions[maker].single_results;
    for (size_t i = 0; i < results.size(); ++i) {
      if (api_.handles[results[i].handle].is_tensor) continue;
      size_t swept = 0;
      for (const int user : generator_.catalogue().handles[results[i].handle].users) {
        if (!takes(user, results[i])) continue;
        if (++swept > kMostUsersOfNewObject) break;
        Draft draft(api_);
        if (!generator_.add_call(draft, maker, plain_wishes(maker))) continue;
        Wishes wishes = plain_wishes(user);
        wishes.subject = draft.calls().back().results[i];
        if (generator_.add_call(draft, user, wishes)) programs_.push_back(draft.finish());
      }
    }
  }

  bool takes(int user, const HandleResult& result) const {
    bool found = false;
    for_each_handle_input(api_.functions[user],
                          [&](const Type& type) { found = found || result.fits(type); });
    return found;
  }

  const Api& api_;
  Random random_{0};
  std::unique_ptr<Experience> no_experience_ = std::make_unique<Experience>();
  Generator generator_;
  std::vector<Program> programs_;
};

}  // namespace

std::vector<Program> sweep(const Api& api) { return Sweeper(api).run(); }

}  // namespace bindsan
