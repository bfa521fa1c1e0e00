// Changes one call of a model that has Builtin::Tensor, along with the tensors that it is given.
#pragma once

#include "harness/generator/values.h"

namespace bindsan {

class CallEditor {
 public:
  // A value among the call's arguments, at any depth.
  struct Spot {
    int param;
    const Type* type;
    Value* value;
  };

  // An argument that a builtin has made, and so can be changed. Valid until a tensor is added.
  class Tensor {
   public:
    Tensor(int of_param, Call& maker) : param(of_param), maker_(&maker) {}

    const Call& maker() const { return *maker_; }
    int64_t& operator[](TensorParam code) const { return maker_->args[code].integer; }
    List<Value>& extents() const { return maker_->args[kShape].items; }
    List<Value>& elements() const { return maker_->args[kElements].items; }
    Shape shape() const;
    void set_shape(const Shape& shape) const;
    void set_elements(std::initializer_list<double> numbers) const;
    // At most `limit`.
    size_t element_count(size_t limit) const;

    int param;

   private:
    Call* maker_;
  };

  // For the last call of a valid program. Each of its tensors gets a maker of its own.
  CallEditor(const Api& api, Program program);

  const Api& api() const { return api_; }
  const Function& function() const { return api_.functions[call_.function]; }
  Value& argument(int param) { return call_.args[param]; }
  const std::vector<Code>& codes(TensorParam param) const;

  List<Spot> spots();
  List<Tensor> tensors();

  // A variable for a new tensor.
  Value add_tensor(Call maker);
  // A copy of a value of this call or of another, with new tensors. Null if a builtin has not made
  // all of its handles.
  Value copy_of(Value value, const CallEditor& owner);
  // An ordinary value, which is not null unless it needs an object. Its tensors are like the first.
  Value ordinary(const Type& type, ValueMaker& values, Random& random);
  void resize(const Spot& list, size_t length, ValueMaker& values, Random& random);

  // Without the tensors that nothing uses. It may be invalid, if a profile limits values.
  Program finish();

 private:
  // The index of the call that makes it, if that is a builtin.
  int maker_of(const Value& variable) const;
  Theme theme();

  const Api& api_;
  List<Call> earlier_;
  Call call_;
  int next_variable_;
};

Shape numbers_in(const Value& list);
Value list_of(const Shape& numbers);

// Adds dimensions or takes some away, at either end.
void change_rank(const CallEditor::Tensor& tensor, size_t rank, Random& random);

}  // namespace bindsan
