#include "harness/exec/arguments.h"

#include <algorithm>
#include <cstring>

#include "harness/exec/invocation.h"
#include "harness/program/file_value.h"

namespace bindsan {
namespace {

void store_float(void* place, size_t size, double number) {
  const auto narrow = static_cast<float>(number);
  std::memcpy(place, size == sizeof narrow ? static_cast<const void*>(&narrow) : &number, size);
}

}  // namespace

bool ArgumentWriter::write(Record& record, std::span<const Value> values) {
  static const Value absent;
  return record.in_order([&](int i) {
    return write_member({.record = record, .param = record.params()[i], .member = record[i]},
                        values.empty() ? absent : values[i]);
  });
}

bool ArgumentWriter::write_member(const Argument& argument, const Value& value) {
  const Param& param = argument.param;
  void* place = argument.member.place;
  switch (param.source) {
    case Source::Status:  // Made once it is sure that the call takes place.
    case Source::Size:    // Written with its struct.
    case Source::Count:
      return true;  // Zero, until its array is written.
    case Source::Fixed: {
      const std::optional<int64_t> number = argument.record.fixed_value(param);
      store_integer(place, param.type.size, number.value_or(0));
      return number.has_value();
    }
    case Source::Error:
      return lend(argument, param.type, param.type.size, place) != nullptr;
    case Source::Output:
      return write_output(argument);
    case Source::Harness:
      return write_callback(argument, value);
    case Source::Program:
      break;
  }
  if (subject_ != kNone) return write_handle(argument, param.type, subject_, place);
  return write_value(argument, param.type, value, place);
}

Loan ArgumentWriter::loan_for(const Argument& argument, const Type& type, size_t size) const {
  Loan loan{.function = function_,
            .param = &argument.param,
            .until = type.lifetime.until,
            .holder = type.lifetime.param,
            .size = size};
  if (loan.holder >= 0) loan.holder = argument.record[loan.holder].entry;
  return loan;
}

std::byte* ArgumentWriter::lend(const Argument& argument, const Type& type, size_t size,
                                void* place) {
  std::byte* memory = host_.loans.lend(loan_for(argument, type, size));
  store_pointer(place, memory);
  return memory;
}

// `place` is zero already, which is what null and an absent count need.
bool ArgumentWriter::write_value(const Argument& argument, const Type& type, const Value& value,
                                 void* place) {
  if (value.is_null()) return true;
  if (value.tag == Value::Tag::File && type.kind != Kind::Pointer)
    return write_file(argument, type, value, place);
  switch (type.kind) {
    case Kind::Float:
      store_float(place, type.size, value.real);
      return true;
    case Kind::Code:
      argument.member.dtype = host_.api.code_sets[type.codes].codes[value.integer].dtype;
      store_integer(place, type.size, host_.library.code_value(type.codes, value.integer));
      return true;
    case Kind::Handle:
      return write_handle(argument, type, host_.ledger.entry_of(value.variable()), place);
    case Kind::String:
      return write_bytes(argument, type, value.text, place);
    case Kind::File:
      return write_bytes(argument, type, host_.files.path(value.integer), place);
    case Kind::FileContent:
      return write_bytes(argument, type, host_.files.content(value.integer), place);
    case Kind::Pointer: {
      const Type& pointee = type.element();
      const size_t size =
          pointee.kind == Kind::Struct ? struct_size(pointee, value.items.size()) : pointee.size;
      std::byte* memory = lend(argument, type, size, place);
      return memory != nullptr && write_value(argument, type.element(), value, memory);
    }
    case Kind::Array:
      return write_array(argument, type, value, place);
    case Kind::Struct:
      return write_struct(type, value, place);
    case Kind::Callback:
      return write_callback(argument, value);
    default:
      store_integer(place, type.size, value.integer);
      return true;
  }
}

bool ArgumentWriter::write_struct(const Type& type, const Value& value, void* place) {
  Record fields(host_, std::span(type.members).first(value.items.size()), place);
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (type.members[i].source != Source::Size) continue;
    store_integer(fields[i].place, type.members[i].type.size,
                  static_cast<int64_t>(struct_size(type, value.items.size())));
  }
  return write(fields, value.items);
}

bool ArgumentWriter::write_handle(const Argument& argument, const Type& type, int entry,
                                  void* place) {
  if (entry == kNone) return false;
  Ledger::Entry& handle = host_.ledger[entry];
  const bool is_consumed = type.ownership == Ownership::Owned;
  if (!misuse_ && (!handle.is_live || (is_consumed && handle.is_pinned && subject_ == kNone))) {
    return false;
  }
  if (is_consumed && handle.is_live) consumed_.push_back(entry);
  // What is kept must not go with its parent either.
  for (int kept = type.lifetime.until != Lifetime::Until::Return ? entry : kNone; kept != kNone;
       kept = host_.ledger[kept].parent)
    host_.ledger[kept].is_pinned = true;
  argument.member.entry = entry;
  store_integer(place, type.size, static_cast<int64_t>(handle.value));
  return true;
}

bool ArgumentWriter::write_bytes(const Argument& argument, const Type& type, std::string_view bytes,
                                 void* place) {
  const std::optional<Block> block = argument.record.block_for(type, bytes.size());
  std::byte* memory = block ? lend_block(argument, type, *block, place) : nullptr;
  // Another argument may say that an array is shorter.
  if (memory != nullptr) std::memcpy(memory, bytes.data(), std::min(bytes.size(), block->count));
  return memory != nullptr;
}

bool ArgumentWriter::write_file(const Argument& argument, const Type& type, const Value& file,
                                void* place) {
  std::string bytes = file_bytes(host_.api, file);
  if (type.kind == Kind::File) bytes = host_.files.path_of_copy(file_name(host_.api, file), bytes);
  return write_bytes(argument, type, bytes, place);
}

// Lent memory is zero already, which is what a terminator needs.
std::byte* ArgumentWriter::lend_block(const Argument& argument, const Type& type,
                                      const Block& block, void* place) {
  Record& record = argument.record;
  if (const int param = type.length.param; is_counted(type) && param < std::ssize(record.params()))
    store_integer(record[param].place, record.params()[param].type.size, block.told);
  return lend(argument, type, block.bytes(), place);
}

bool ArgumentWriter::write_array(const Argument& argument, const Type& type, const Value& value,
                                 void* place) {
  const List<Value>& items = value.items;
  const std::optional<Block> block = argument.record.block_for(type, items.size());
  std::byte* memory = block ? lend_block(argument, type, *block, place) : nullptr;
  if (memory == nullptr) return false;

  const Dtype* dtype = argument.record.dtype_of(type);
  for (size_t i = 0; i < block->count && !items.empty(); ++i) {
    const Value& item = items[i % items.size()];
    std::byte* element = memory + (i * block->element_size);
    if (dtype != nullptr) {
      dtype->encode(item.real, element);
    } else if (!write_value(argument, type.element(), item, element)) {
      return false;
    }
  }
  argument.member.count = block->count;  // Last, since its items may be arrays too.
  return true;
}

bool ArgumentWriter::write_output(const Argument& argument) {
  const Type& type = argument.param.type;
  if (type.kind == Kind::Array) return write_array(argument, type, {}, argument.member.place);
  std::byte* memory = lend(argument, type, type.element().size, argument.member.place);
  if (memory != nullptr && !type.nullable) std::fill_n(memory, type.element().size, kUnwrittenByte);
  return memory != nullptr;
}

bool ArgumentWriter::write_callback(const Argument& argument, const Value& value) {
  const Type& type = argument.param.type;
  // The callback gets a handle of its own, since the program may release the variable.
  int captured = kNone;
  if (!value.items.empty()) {
    captured = copy_handle(host_, host_.ledger.entry_of(value.items.front().variable()));
    if (captured == kNone) return false;
    host_.ledger[captured].is_pinned = true;
  }
  Loan loan = loan_for(argument, type, 0);
  if (type.callback == CallbackKind::Deleter) loan.until = Lifetime::Until::ProgramEnd;
  argument.member.entry = host_.loans.add(loan);
  store_pointer(argument.member.place, host_.callbacks.make(type, argument.member.entry, captured));
  return true;
}

}  // namespace bindsan
