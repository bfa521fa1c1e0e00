#include "stack.h"

#include <cstdlib>
#include <stdexcept>

struct Stack {
  int* items = static_cast<int*>(std::calloc(2, sizeof(int)));
};

namespace {

[[gnu::noinline]] int load(const int* item) { return *item; }
[[gnu::noinline]] int item_at(const int* items, int index) { return load(items + index); }
[[gnu::noinline]] int checked_at(Stack* stack, int index) {
  return index < 0 || index > 2 ? 0 : item_at(stack->items, index);
}

void* volatile scratch = nullptr;

}  // namespace

Stack* stack_new() { return new Stack; }

void stack_free(Stack* stack) {
  std::free(stack->items);
  delete stack;
}

int stack_at(Stack* stack, int index) { return checked_at(stack, index); }

int stack_from_top(Stack* stack, int index) { return checked_at(stack, index == 0 ? 2 : 0); }

int stack_check(Stack* /*stack*/, bool is_strict) {
  if (is_strict) throw std::invalid_argument("the stack is not sorted");
  return 0;
}

void stack_sort(Stack* /*stack*/) { scratch = std::malloc(16); }
