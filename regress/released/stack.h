// A small binding with bugs, on which version 0.2.0 wrote the other files of this folder.
#pragma once

extern "C" {
struct Stack;
Stack* stack_new();
void stack_free(Stack* stack);
int stack_at(Stack* stack, int index);
int stack_from_top(Stack* stack, int index);
int stack_check(Stack* stack, bool is_strict);
void stack_sort(Stack* stack);
}
