#include "harness/watch/preload/recorder.h"

namespace bindsan::watch {
namespace {

constexpr size_t kLongestRecorded = 1024;

Value record_float(const Type& type, const std::byte* place) {
  float narrow = 0;
  double wide = 0;
  std::memcpy(type.size == sizeof narrow ? static_cast<void*>(&narrow) : &wide, place, type.size);
  return Value::of_float(type.size == sizeof narrow ? narrow : wide);
}

Value record_value(Watcher& watcher, const Type& type, std::byte* place, Fields& siblings);

Value record_array(Watcher& watcher, const Type& type, std::byte* elements, Fields& siblings) {
  constexpr size_t kRepeated = 8;
  if (elements == nullptr && type.nullable) return {};
  if (type.dtype_param != kNone) return Value::of_list({Value::of_float(1)});
  std::optional<size_t> count = elements != nullptr ? siblings.count_at(type, elements) : 0;
  // A program's elements repeat to fill such an array.
  if (type.length.from == Length::From::Expression && !type.length.constant())
    count = std::min(count.value_or(0), kRepeated);
  if (!count || *count > kLongestRecorded) return {};
  List<Value> items(*count);
  for (size_t i = 0; i < items.size(); ++i) {
    items[i] =
        record_value(watcher, type.element(), elements + (i * type.element().size), siblings);
  }
  return Value::of_list(std::move(items));
}

Value record_value(Watcher& watcher, const Type& type, std::byte* place, Fields& siblings) {
  if (type.kind == Kind::Struct) {
    Fields fields = siblings.fields_of(type, place);
    return Value::of_list(record_arguments(watcher, fields));
  }
  if (type.kind == Kind::Float) return record_float(type, place);
  if (type.kind == Kind::Array) return record_array(watcher, type, load_pointer(place), siblings);
  const int64_t number = load_integer(place, type);
  if (number == 0 && type.kind >= Kind::Handle) return {};
  switch (type.kind) {
    case Kind::Bool:
      return Value::of_int(number != 0 ? 1 : 0);
    case Kind::Int:
      return Value::of_int(number);
    case Kind::Code: {
      const int code = siblings.find_code(type, number);
      return code == kNone ? Value() : Value::of_int(code);
    }
    case Kind::Handle:
      return {.tag = Value::Tag::Variable,
              .integer = static_cast<int64_t>(watcher.ledger->find(number, type.handle).serial)};
    case Kind::String: {
      const auto* text = reinterpret_cast<const char*>(load_pointer(place));
      const size_t most = is_counted(type) ? siblings.element_count(type).value_or(0) : SIZE_MAX;
      return Value::of_text({text, strnlen(text, std::min(most, kLongestRecorded))});
    }
    case Kind::File:
    case Kind::FileContent:
      return Value::of_int(kMissingFile);
    case Kind::Pointer:
      return record_value(watcher, type.element(), load_pointer(place), siblings);
    case Kind::Callback:
      return Value::of_list({});
    default:
      return {};
  }
}

}  // namespace

List<Value> record_arguments(Watcher& watcher, Fields& arguments) {
  List<Value> values;
  for (const Param& param : arguments.params()) {
    values.push_back(param.source == Source::Program
                         ? record_value(watcher, param.type, arguments.place(param), arguments)
                         : Value());
  }
  return values;
}

}  // namespace bindsan::watch
