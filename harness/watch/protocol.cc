#include "harness/watch/protocol.h"

#include <cstring>

#include "harness/support/packing.h"

namespace bindsan {

static void to_json(nlohmann::json& array, const Param& r);
static void from_json(const nlohmann::json& array, Param& r);
BINDSAN_PACKED(Expression, r.op, r.value, r.operands)
BINDSAN_PACKED(Length, r.from, r.param, r.expression, r.in_bytes)
BINDSAN_PACKED(Lifetime, r.until, r.param)
BINDSAN_PACKED(Type, r.kind, r.size, r.is_signed, r.nullable, r.members, r.codes, r.handle,
               r.ownership, r.release.by, r.parent, r.length, r.dtype_param, r.callback, r.lifetime)
BINDSAN_PACKED(Param, r.name, r.type, r.source, r.offset)
BINDSAN_PACKED(HandleType, r.name, r.release, r.is_shared, r.is_tensor)
BINDSAN_PACKED(Code, r.name, r.value, r.getter)
BINDSAN_PACKED(CodeSet, r.name, r.codes)
BINDSAN_PACKED(Value, r.tag, r.integer, r.real, r.text, r.items)
BINDSAN_PACKED(FunctionTable, r.entry, r.selector_slot, r.version)

namespace watch {

BINDSAN_PACKED(Routine, r.name, r.mode, r.function, r.table_slot, r.params, r.result,
               r.integer_registers, r.shared_types, r.is_release, r.gives_addresses,
               r.has_unseen_callbacks, r.has_wide_vectors, r.makes_handles)
BINDSAN_PACKED(Plan, r.routines, r.handles, r.code_sets, r.table, r.success, r.errors_are_polled,
               r.quarantine, r.records_calls, r.stresses, r.seeks_leaks, r.independent_types,
               r.storage_reader, r.chosen_library)
BINDSAN_PACKED(Event, r.origin, r.thread)
BINDSAN_PACKED(Module, r.path, r.begin, r.end, r.base)
BINDSAN_PACKED(RecordedCall, r.routine, r.thread, r.args, r.results)
BINDSAN_PACKED(Incident, r.misuse, r.process, r.place, r.expected_type, r.actual_type,
               r.was_promised, r.call, r.created, r.released, r.other, r.unwound, r.recorded)
BINDSAN_PACKED(Notice, r.incident, r.library)

template <typename Message>
std::string encode(const Message& message) {
  const std::string body = pack(message);
  const uint32_t size = body.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + body;
}

template <typename Message>
std::optional<Message> decode(std::string_view& bytes) {
  uint32_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (bytes.size() - sizeof size < size) return std::nullopt;
  Message message;
  try {
    unpack(bytes.substr(sizeof size, size), message);
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  bytes.remove_prefix(sizeof size + size);
  return message;
}

template std::string encode(const Plan&);
template std::string encode(const Notice&);
template std::string encode(const RecordedCall&);
template std::string encode(const std::vector<Module>&);
template std::optional<Plan> decode(std::string_view&);
template std::optional<Notice> decode(std::string_view&);
template std::optional<RecordedCall> decode(std::string_view&);
template std::optional<std::vector<Module>> decode(std::string_view&);

}  // namespace watch
}  // namespace bindsan
