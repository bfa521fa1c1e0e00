// Who owns what a function takes and gives, by what its body frees, keeps and allocates.
#include <algorithm>

#include "harness/infer/source/revision.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

// Whether its address goes anywhere that could outlast the call.
bool may_be_kept(const ArgumentFacts& argument) { return argument.is_stored || argument.escapes; }

// The header's caution is dropped. Code that cannot be seen may yet keep a reference to the object,
// so the caution stays as another reading.
void drop_caution(Revision& revision, const std::string& param, const char* key,
                  const std::string& held) {
  if (!revision.is_guessed(param, key) || may_be_kept(revision.facts.about(held))) return;
  const Reading cautious = {{key, revision.setting(param, key)}};
  revision.forget(param, {key});
  if (revision.facts.about(held + "[]").uses.empty() && !revision.facts.has_lambda) return;
  revision.settle(param, {}, "'" + held + "' goes to code that was not read, which may keep it",
                  {cautious});
}

// Objects that can be put into one another can be tied in a ring, which no binding could free.
void avoid_rings(Revision& revision, const Slot& slot, const Survey::Handle& handle) {
  const FunctionReader& reader = revision.reader;
  const CField* holder = reader.first_handle();
  const std::string path = slot.path();
  const bool goes_in =
      may_be_kept(revision.facts.about(path)) || !revision.facts.about(path + "[]").uses.empty();
  if (!goes_in || !slot.prefix.empty() || !revision.is_guessed(path, "kept") ||
      reader.survey.product_of(reader.function) != nullptr ||
      reader.survey.handle_of(holder->type) != &handle ||
      revision.rule_with("", "requires") != nullptr) {
    return;
  }
  revision.settle("", {{"requires", path + " < " + holder->name}});
}

// "new" or "clone" promises an object of the caller's own, and a comment may.
bool may_promise_ownership(const Declaration& function) {
  return !function.comment.empty() || has_word(function.name, kMakerWords);
}

void revise_received_handle(Revision& revision, const std::string& param,
                            const Survey::Handle& handle, const Provenance& provenance) {
  if (const std::string variant = revision.source.variant_made(handle, provenance);
      !variant.empty()) {
    revision.settle(param, {{"variant", variant}});
  }
  if (handle.releases.empty()) return;
  const bool is_in_doubt = revision.is_guessed(param, "ownership");
  if (provenance.is_only({Origin::New, Origin::Malloc})) {
    if (is_in_doubt) revision.settle(param, {{"ownership", "owned"}});
    drop_caution(revision, param, "parent", revision.setting(param, "parent"));
  } else if (provenance.is_only({Origin::Borrowed, Origin::Static}) &&
             !revision.facts.counts_references &&
             (is_in_doubt || !may_promise_ownership(revision.reader.function))) {
    Reading borrowed = {{"ownership", "borrowed"}};
    const CField* owner = revision.reader.first_handle();
    if (owner != nullptr) borrowed["parent"] = owner->name;
    revision.settle(param, borrowed, "it is borrowed, and a later call may end its life",
                    {{{"ownership", "unknown"}}});
  }
}

// How to release memory, or nothing if that is not known.
std::string release_of(const Revision& revision, const Provenance& provenance) {
  if (provenance.is_only({Origin::Static, Origin::Borrowed})) return "none";
  // One that is sometimes a literal is a fault of the binding, whatever the host does with it.
  if (provenance.is_only({Origin::Malloc, Origin::Static})) return "free";
  if (!provenance.is_only({Origin::NewArray})) return "";
  const std::vector<std::string>& releases = revision.reader.survey.string_releases;
  return releases.size() == 1 && revision.source.frees(releases.front()) ? releases.front() : "";
}

}  // namespace

void revise_handle_param(Revision& revision, const Slot& slot) {
  const std::string path = slot.path();
  const Survey::Handle& handle = *revision.reader.survey.handle_of(slot.field().type);
  const ArgumentFacts& facts = revision.facts.about(path);
  if (std::ranges::count(handle.releases, revision.reader.function.name) > 0) return;
  if (accepts_null(facts)) revision.settle(path, {{"nullable", true}});
  if (const std::string variant = revision.source.variant_needed(handle, facts); !variant.empty()) {
    revision.settle(path, {{"variant", variant}});
  }
  // To free it only on some paths is no contract that a host could follow.
  const CType& type = slot.field().type;
  if (facts.freed == Freed::Always && type.kind == CKind::Pointer && !type.pointee().is_const) {
    revision.forget(path, {"kept"});
    revision.settle(path, {{"ownership", "consumed"}});
  } else {
    avoid_rings(revision, slot, handle);
    drop_caution(revision, path, "kept", path);
  }
}

void revise_received(Revision& revision, const std::string& param, const CType& type,
                     const Provenance& provenance) {
  if (const Survey::Handle* handle = revision.reader.survey.handle_of(type)) {
    return revise_received_handle(revision, param, *handle, provenance);
  }
  // To free an array of handles is not enough.
  if (type.kind != CKind::Pointer || revision.reader.survey.handle_of(type.pointee()) != nullptr)
    return;
  const bool is_object = type.points_to(CKind::Void) && provenance.is_only({Origin::New}) &&
                         !provenance.classes.empty();
  if (const std::string handle =
          is_object ? revision.source.handle_of_class(provenance.classes.front()) : "";
      !handle.empty()) {
    revision.forget(param, {"release", "release_items"});
    return revision.settle(param, {{"as", handle}});
  }
  const std::string release = release_of(revision, provenance);
  for (const char* key : {"release", "release_items"}) {
    if (!release.empty() && revision.is_guessed(param, key))
      revision.settle(param, {{key, release}});
  }
}

}  // namespace bindsan
