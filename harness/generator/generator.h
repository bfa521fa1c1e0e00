// Writes new calls, along with the calls that make their handles.
#pragma once

#include <optional>

#include "harness/generator/catalogue.h"
#include "harness/generator/draft.h"
#include "harness/generator/experience.h"
#include "harness/generator/values.h"

namespace bindsan {

enum class TensorForm : uint8_t { Plain, Undefined, Empty, Strided };

// What is settled about a call before it is generated.
struct Wishes {
  std::optional<Theme> theme;
  int subject = kNone;  // A variable to pass wherever it first fits.
  // A parameter whose tensors are to have this form.
  int special_param = kNone;
  TensorForm special_form = TensorForm::Plain;
};

class Generator {
 public:
  Generator(const Api& api, const Experience& experience, Random& random);

  const Api& api() const { return api_; }
  const Catalogue& catalogue() const { return catalogue_; }
  ValueMaker& values() { return values_; }

  // A function that is not resting, with a liking for those that have never succeeded.
  int choose_function();
  // A program that leads up to a call of `function`, and may go on with its results.
  Program generate(int function);

  // Each returns false if it could not add what was asked for.
  bool add_call(Draft& draft, int function, const Wishes& wishes = {});
  bool add_use(Draft& draft, int variable);
  bool add_use(Draft& draft, int variable, int user);
  bool add_release(Draft& draft, int variable, bool on_finalizer);

  // A new value for one argument of a call that is to come next.
  std::optional<Value> make_value(Draft& draft, const Type& type, const Theme& theme);

 private:
  static constexpr int kDeepestMaker = 4;

  // One call while its arguments are being made.
  struct Context {
    Draft& draft;
    Theme theme;
    int depth = 0;
    int subject = kNone;
    bool has_tensor = false;  // The theme now describes an earlier argument.
    std::optional<TensorForm> form;
    bool has_failed = false;
    int function = kNone;
    bool is_preparing = false;
    bool makes_for_run = false;
  };

  bool is_for_run(const Context& context) const;
  Theme theme_for(int function);
  bool add_call(Context context, int function, const Wishes& wishes);
  List<Value> record(Context& context, const std::vector<Param>& params, const Wishes* wishes);
  Value value(Context& context, const Type& type, std::optional<size_t> length = {});
  // A string or a size that is likely to get through, from experience or from earlier calls.
  std::optional<Value> known_value(const Context& context, const Type& type);
  // Calls a few setters on an object that has just been made, and is to be run or finished.
  void prepare(Context& context, int variable);
  Value array(Context& context, const Type& type, std::optional<size_t> length);
  int handle(Context& context, const Type& type);
  // Makes the rest of the call agree with a handle that exists already.
  void take_after(Context& context, int variable, bool is_tensor) const;
  int tensor(Context& context, const Type& type);
  Theme theme_for_tensor(Context& context, const Type& type);
  int new_tensor(Context& context, const Type& type, Theme theme, TensorForm form);
  int make_with(Context& context, const std::vector<int>& makers, const Type& type,
                const Wishes& wishes);
  bool suits(int maker, const Type& type, const Wishes& wishes) const;

  const Api& api_;
  const Experience& experience_;
  Random& random_;
  Catalogue catalogue_;
  ValueMaker values_;
};

}  // namespace bindsan
