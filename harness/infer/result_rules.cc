// What a function gives to the host, and how the host gets rid of it.
#include "harness/infer/function_reader.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

// An array that comes with no count must mark its own end.
void read_uncounted_handles(FunctionReader& reader, const std::string& param, bool is_item) {
  const std::vector<std::string>& releases = reader.survey.string_releases;
  InferredRule& rule =
      reader.guess(param, {{"as", "address"}, {is_item ? "release_items" : "release", "unknown"}},
                   "how many handles it holds is not known, so they are neither used nor released");
  if (is_item) return;
  rule.on_trial = {{"length", "terminator"},
                   {"release", releases.size() == 1 ? releases.front() : "free"}};
}

}  // namespace

void read_received(FunctionReader& reader, const std::string& param, const CType& type,
                   const ArrayLength& length, bool is_item) {
  const Survey& survey = reader.survey;
  if (survey.handle_of(type) != nullptr) return read_received_handle(reader, param, type);
  if (length.text.empty() && type.kind == CKind::Pointer && !type.pointee().is_const &&
      survey.handle_of(type.pointee()) != nullptr)
    return read_uncounted_handles(reader, param, is_item);
  const bool is_array =
      type.kind == CKind::Pointer && !length.text.empty() && !type.points_to(CKind::Char);
  const CType& item = is_array ? type.pointee() : type;
  if (survey.handle_of(item) != nullptr) reader.set(param, {{"as", "address"}});
  for (const CField& field : item.kind == CKind::Record ? item.members : std::vector<CField>()) {
    if (field.type.kind == CKind::Pointer) {
      reader.set(item.names.front() + "." + field.name,
                 {{"as", "address"}, {"release", "unknown"}});
    }
  }
  if (type.kind != CKind::Pointer) return;
  if (is_array) reader.set(param, length.settings());
  const std::string release = survey.string_release(reader.comment, type);
  const bool is_text = type.points_to(CKind::Char);
  if (release == "none" || (!is_text && release.empty() && type.pointee().is_const)) return;
  const char* key = is_item ? "release_items" : "release";
  if (!release.empty() && (is_text || reader.comment.names(release))) {
    reader.add(param, {{key, release}}, Certainty::Stated);
  } else {
    reader.guess(param, {{key, "unknown"}},
                 "who frees it is not stated, so it is not freed, and no leak is reported");
  }
}

}  // namespace bindsan
