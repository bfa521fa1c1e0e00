#include "harness/exec/results.h"

#include <fmt/ranges.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>

#include "harness/exec/arguments.h"
#include "harness/exec/sanitizer.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace bindsan {
namespace {

// A narrower value could be these bytes by chance.
bool is_unwritten(const Type& type, const void* place) {
  const std::span bytes(static_cast<const std::byte*>(place), type.size);
  return (type.size >= 4 || type.kind == Kind::Bool) && type.kind != Kind::Struct &&
         std::ranges::all_of(bytes, [](std::byte byte) { return byte == kUnwrittenByte; });
}

// All of them and in order, so that a known one does not hide another.
std::string unwritten_outputs(Record& arguments, std::string_view first) {
  std::set<std::string_view> names = {first};
  for (size_t i = 0; i < arguments.params().size(); ++i) {
    const Param& param = arguments.params()[i];
    if (param.source == Source::Output && param.type.kind != Kind::Array && !param.type.nullable &&
        is_unwritten(param.type.element(), load_pointer(arguments[i].place))) {
      names.insert(param.name);
    }
  }
  return fmt::to_string(fmt::join(names, " "));
}

// This file is not instrumented, but AddressSanitizer checks the range that memchr reads.
void touch(const std::byte* memory, size_t size) {
  const std::byte* end = memory + size;
  while (memory < end) {
    // Volatile, or the search would be optimised away.
    const void* volatile found = std::memchr(memory, 0x5a, end - memory);
    memory = found == nullptr ? end : static_cast<const std::byte*>(found) + 1;
  }
}

}  // namespace

bool is_on_this_stack(uint64_t address) {
  thread_local const std::span<const std::byte> stack = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return std::span(static_cast<const std::byte*>(lowest), size);
  }();
  return address - reinterpret_cast<uintptr_t>(stack.data()) < stack.size() ||
         sanitizer::is_on_fake_stack(load_pointer(&address));
}

void release_memory(Host& host, const MemoryRelease& how, void* memory, void* allocator) {
  if (how.by == MemoryRelease::By::Nobody || memory == nullptr) return;
  if (how.by == MemoryRelease::By::Unknown) {
    host.run.is_leak_excused = true;
  } else if (how.by == MemoryRelease::By::Free) {
    std::free(memory);
  } else if (how.allocator == kNone) {
    host.library.address<void(void*)>(how.function)(memory);
  } else {
    host.library.address<void(void*, void*)>(how.function)(allocator, memory);
  }
}

void ResultReader::release(const Output& output, const MemoryRelease& how, void* memory) {
  release_memory(
      host_, how, memory,
      how.allocator == kNone ? nullptr : load_pointer(output.record[how.allocator].place));
}

void ResultReader::read_call(Record& arguments, const void* result) {
  const Param& returned = host_.api.functions[function_].result;
  if (returned.source == Source::Program) {
    read_value(
        {.record = arguments, .param = returned, .is_single = returned.type.kind == Kind::Handle},
        returned.type, result);
  }
  if (host_.run.fault) return;
  for (size_t i = 0; i < arguments.params().size() && !host_.run.fault; ++i)
    read_output(arguments, i);
  if (host_.run.fault && host_.run.fault->kind == kinds::kUnwrittenOutput)
    host_.run.fault->detail = unwritten_outputs(arguments, host_.run.fault->detail);
}

void ResultReader::read_output(Record& arguments, size_t index) {
  const Param& param = arguments.params()[index];
  const Type& type = param.type;
  const Record::Member& member = arguments[index];
  if (param.source == Source::Harness && type.callback == CallbackKind::Allocator) {
    for (const Callbacks::Array& array : host_.callbacks.arrays_of(member.entry)) {
      read_elements({.record = arguments, .param = param, .is_prefilled = !type.nullable},
                    type.members.back().type, array.elements, array.count);
    }
  } else if (param.source == Source::Output && type.kind == Kind::Array) {
    read_elements({.record = arguments, .param = param}, type, load_pointer(member.place),
                  member.count);
  } else if (param.source == Source::Output) {
    read_value({.record = arguments,
                .param = param,
                .is_single = type.element().kind == Kind::Handle,
                .is_prefilled = !type.nullable},
               type.element(), load_pointer(member.place));
  }
}

int ResultReader::read_callback_argument(Record& arguments, size_t index) {
  const Param& param = arguments.params()[index];
  const Output output{.record = arguments, .param = param};
  if (param.source != Source::Program) return kNone;
  if (param.type.kind == Kind::Handle) {
    return read_handle(output, param.type, load_integer(arguments[index].place, param.type));
  }
  read_value(output, param.type, arguments[index].place);
  return kNone;
}

void ResultReader::read_value(const Output& output, const Type& type, const void* place) {
  if (output.is_prefilled && is_unwritten(type, place)) {
    host_.accuse(kinds::kUnwrittenOutput, function_, output.param,
                 "succeeds without writing its output '{}'", output.param.name);
    return;
  }
  const Output beyond{.record = output.record, .param = output.param};
  switch (type.kind) {
    case Kind::Handle:
      name(output, type.handle, read_handle(output, type, load_integer(place, type)));
      break;
    case Kind::String:
      if (std::byte* text = load_pointer(place)) {
        const std::string_view string = reinterpret_cast<const char*>(text);
        touch(text, string.size() + 1);
        if (trace_ != nullptr) trace_->strings.emplace_back(string);
        release(output, type.release, text);
      }
      break;
    case Kind::Address:
      if (type.size == sizeof(void*)) read_address(output, type, load_pointer(place));
      if (type.release.by == MemoryRelease::By::Unknown) host_.run.is_leak_excused = true;
      break;
    case Kind::Pointer:
      if (const std::byte* pointee = load_pointer(place))
        read_value(beyond, type.element(), pointee);
      break;
    case Kind::Array:
      read_array(beyond, type, load_pointer(place));
      break;
    case Kind::Struct: {
      Record fields(host_, type.members, const_cast<void*>(place));
      for (size_t i = 0; i < type.members.size(); ++i) {
        read_value(
            {.record = fields, .param = type.members[i], .is_prefilled = output.is_prefilled},
            type.members[i].type, fields[i].place);
      }
      break;
    }
    default:
      read_number(type, place);
  }
}

void ResultReader::read_address(const Output& output, const Type& type, std::byte* address) {
  const auto number = reinterpret_cast<int64_t>(address);
  if (!results_.first_address) results_.first_address = number;
  if (type.within && address != nullptr) {
    const std::optional<int64_t> start = output.record.value_of(*type.within);
    const std::optional<int64_t> size = output.record.value_of(type.length.expression);
    if (start && size && (number < *start || number - *start >= *size)) {
      host_.accuse(kinds::kBufferOverflow, function_, output.param,
                   "gives a pointer to byte {} of a block of {}", number - *start,
                   counted(*size, "byte"));
    }
  }
  release(output, type.release, address);
}

void ResultReader::read_number(const Type& type, const void* place) {
  if (type.kind == Kind::Void || type.kind > Kind::Code) return;
  double number = 0;
  if (type.kind != Kind::Float) {
    const int64_t integer = load_integer(place, type);
    if (!results_.first_integer) results_.first_integer = integer;
    number = static_cast<double>(integer);
  } else if (float narrow = 0; type.size == sizeof narrow) {
    std::memcpy(&narrow, place, sizeof narrow);
    number = narrow;
  } else {
    std::memcpy(&number, place, sizeof number);
  }
  if (trace_ != nullptr) trace_->numbers.push_back(number);
}

void ResultReader::read_array(const Output& output, const Type& type, std::byte* elements) {
  if (elements == nullptr) return;
  const std::optional<size_t> count = output.record.count_at(type, elements);
  // A length that large comes from a broadcast view, whose elements are not all stored.
  if (count && *count <= GuardedPool::kLargestBlock) read_elements(output, type, elements, *count);
  release(output, type.release, elements);
}

void ResultReader::read_elements(const Output& output, const Type& array, const std::byte* elements,
                                 size_t count) {
  const Type& element = array.element();
  const size_t size = output.record.element_size(array).value_or(0);
  touch(elements, count * size);
  if (array.dtype_param != kNone && trace_ != nullptr && host_.compares_results) {
    trace_->data += fmt::format(
        "{} #{:08x}", counted(count * size, "byte"),
        static_cast<uint32_t>(hash_text({reinterpret_cast<const char*>(elements), count * size})));
  }
  const bool is_plain_data = element.kind < Kind::Handle && !output.is_prefilled;
  if (array.dtype_param != kNone || (is_plain_data && trace_ == nullptr)) return;
  for (size_t i = 0; i < count; ++i) read_value(output, element, elements + (i * size));
}

int ResultReader::read_handle(const Output& output, const Type& type, uint64_t value) {
  if (value == 0) return kNone;
  const HandleType& handle = host_.api.handles[type.handle];
  const bool is_owned = type.ownership == Ownership::Owned && handle.release != kNone;
  if (is_owned && is_on_this_stack(value)) {
    host_.accuse(
        kinds::kBorrowedHandle, function_,
        "hands over a {} that lies on the stack; the host will release it after it is gone",
        handle.name);
    return kNone;
  }
  const int owner =
      is_owned && !handle.is_shared ? host_.ledger.owner_of(type.handle, value) : kNone;
  if (owner != kNone) {
    host_.accuse(kinds::kDoubleOwnership, function_,
                 "hands over a {} that the host already owns, from {}; it will be released twice",
                 handle.name, host_.name_of(host_.ledger[owner].made_by));
    return kNone;
  }
  if (trace_ != nullptr) ++trace_->handles;
  if (type.release.by == MemoryRelease::By::Unknown) host_.run.is_leak_excused = true;
  int parent = type.parent >= 0 ? output.record[type.parent].entry : kNone;
  // What a builder becomes belongs where the builder did.
  if (parent != kNone && output.record.params()[type.parent].type.ownership == Ownership::Owned)
    parent = host_.ledger[parent].parent;
  const int entry = host_.ledger.add({.value = value,
                                      .handle = type.handle,
                                      .made_by = function_,
                                      .parent = parent,
                                      .is_owned = is_owned,
                                      .is_unfinished = handle.finish != kNone});
  if (results_.first_handle == kNone) results_.first_handle = entry;
  return entry;
}

void ResultReader::name(const Output& output, int handle, int entry) {
  const Function& function = host_.api.functions[function_];
  if (!output.is_single && (!function.listed_results || function.listed_results->handle != handle))
    return;
  const size_t index = output.is_single ? singles_++ : function.single_results.size() + listed_++;
  if (!output.is_single && entry != kNone) listed_present_ = listed_;
  if (index < variables_.size() && variables_[index] != kNone)
    host_.ledger.bind(variables_[index], entry);
}

}  // namespace bindsan
