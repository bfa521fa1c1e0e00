#include "harness/watch/preload/garbage.h"

#include "harness/watch/preload/modules.h"

namespace bindsan::watch {
namespace {

bool is_garbage_handle(const Type& type, const std::byte* place, LiveLedger& ledger) {
  if (type.size != sizeof(void*) || load_pointer(place) == nullptr) return false;
  // Where handles are not addresses, an unknown one may come from outside the model.
  const bool must_be_readable =
      ledger.likely_has_addresses(type.handle) || ledger.knows_all(type.handle);
  return must_be_readable && ledger.find(load_integer(place, type), type.handle).serial == 0 &&
         !is_readable(load_pointer(place));
}

// The path from a value to its garbage pointer, which is empty if it is one itself.
std::optional<std::string> search(const Type& type, std::byte* place, Fields& siblings,
                                  LiveLedger& ledger) {
  if (type.kind == Kind::Handle)
    return is_garbage_handle(type, place, ledger) ? std::optional("") : std::nullopt;
  if (type.kind < Kind::String || type.kind == Kind::Address) return std::nullopt;
  if (type.kind == Kind::Struct) {
    Fields fields = siblings.fields_of(type, place);
    for (const Param& field : fields.params()) {
      if (field.source != Source::Program && field.source != Source::Harness) continue;
      if (const auto path = search(field.type, fields.place(field), fields, ledger))
        return "." + field.name + *path;
    }
    return std::nullopt;
  }

  std::byte* pointee = load_pointer(place);
  if (pointee == nullptr || type.kind == Kind::FileContent) return std::nullopt;
  // The pointer to an empty array is never followed, and Rust leaves it dangling.
  const bool has_length =
      type.kind == Kind::Array ? type.length.from != Length::From::Terminator : is_counted(type);
  if (has_length && siblings.element_count(type).value_or(0) == 0) return std::nullopt;
  if (!is_readable(pointee)) return "";
  if (type.kind == Kind::Callback || !holds_kind(type, Kind::Struct)) return std::nullopt;
  const size_t count = type.kind == Kind::Array ? siblings.count_at(type, pointee).value_or(0) : 1;
  for (size_t i = 0; i < count; ++i) {
    if (auto path = search(type.element(), pointee + (i * type.element().size), siblings, ledger))
      return path;
  }
  return std::nullopt;
}

}  // namespace

bool report_garbage_pointer(Watcher& watcher, Fields& arguments, const Event& call) {
  for (const Param& param : arguments.params()) {
    if (param.source != Source::Program || !holds_kind(param.type, Kind::Struct)) continue;
    if (const auto path = search(param.type, arguments.place(param), arguments, *watcher.ledger)) {
      Incident incident{
          .misuse = Misuse::GarbagePointer, .place = param.name + *path, .call = call};
      watcher.writer.report(incident);
      return true;
    }
  }
  return false;
}

}  // namespace bindsan::watch
