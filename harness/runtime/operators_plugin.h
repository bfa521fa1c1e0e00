// The contract with the plug-in that lists a runtime's operators and calls them by their schemas.
// Like plugin.h, it is plain data and C functions.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

// An argument, which the operator's schema gives its meaning. A code is its value.
struct BindsanValue {
  enum class Tag : uint8_t { Null, Int, Float, Text, Variable, List };

  Tag tag;
  int64_t integer;  // Also a variable's number.
  double real;
  const char* text;
  const BindsanValue* items;
  size_t size;  // Of the text, or the number of items.
};

struct BindsanTensor {
  int64_t dtype;
  const int64_t* shape;
  size_t rank;
  const std::byte* elements;  // They repeat to fill it.
  size_t bytes;
  int64_t form;
  int64_t device;
  bool requires_gradient;
};

struct BindsanCall {
  const void* operation;
  const BindsanValue* arguments;
  // The variable for each tensor or object that it returns by itself, and then for those of its
  // first list. Negative for none.
  const int* results;
  size_t result_count;
  bool checks_writes;
  bool checks_aliases;
  bool checks_strides;
  bool describes;
};

enum class BindsanBreach : uint8_t { None, Write, Alias, Strides };

// Its text lasts until the next call.
struct BindsanOutcome {
  bool has_failed;
  const char* text;  // The error; or if asked for, the results that are no tensors.
  size_t listed_results;
  BindsanBreach breach;
  size_t argument;  // That the broken promise is about.
};

struct BindsanOperators {
  // Null if there is no such operator.
  const void* (*find)(const char* name);
  bool (*is_defined)(int variable);
  BindsanOutcome (*make_tensor)(const BindsanTensor* tensor, int variable);
  BindsanOutcome (*call)(const BindsanCall* call);
  BindsanOutcome (*read)(int variable);
  BindsanOutcome (*differentiate)(int variable);
  void (*release_all)();
};

const BindsanOperators* bindsan_operators();

// What is registered by now is left out of the list. Returns an empty text.
const char* bindsan_note_operators();

// Lines whose fields are separated by tabs:
//   code      SET  NAME  VALUE  HOST_TEXT  CUES, between commas
//   operator  NAME  FILE:LINE  KERNELS, between commas: a device, a form, or `composite`
//   argument  NAME  TYPE  MARKS, between commas: `keyword`, `mutable`, `default`
//   result    TYPE
// A type is in prefix form, such as `optional list 2 int` or `tuple 2 tensor class NAME`.
const char* bindsan_list_operators();

}  // extern "C"
