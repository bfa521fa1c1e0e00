#include "harness/api/target.h"

#include "harness/api/api_builder.h"
#include "harness/api/assembly_model.h"
#include "harness/api/given_files.h"
#include "harness/api/schema_model.h"
#include "harness/support/error.h"
#include "harness/support/layout.h"
#include "harness/support/packing.h"

namespace bindsan {

constexpr int kTargetVersion = 5;

static void to_json(nlohmann::json& array, const CField& r);
static void from_json(const nlohmann::json& array, CField& r);
BINDSAN_PACKED(CType, r.kind, r.spelling, r.written, r.names, r.size, r.is_signed, r.is_const,
               r.members)
BINDSAN_PACKED(CField, r.name, r.type, r.value, r.source)
BINDSAN_PACKED(Declaration, r.name, r.signature, r.file, r.line, r.comment, r.table, r.slot,
               r.in_named_header, r.has_c_linkage, r.is_variadic, r.is_exported)
BINDSAN_PACKED(ProfileSource, r.name, r.text)
BINDSAN_PACKED(Assembly, r.path, r.runner, r.framework, r.libraries, r.fast_imports)
BINDSAN_PACKED(Loading, r.preloads, r.plugin_folder, r.is_runtime_itself, r.assembly)

static Api model_of_library(const Target& target) {
  const Profile rules = parse_profile(target.profile);
  return target.schemas.empty()
             ? build_api(target.declarations, rules, target.selection)
             : build_schema_api(target.schemas, rules, target.selection, target.device);
}

static Api model_of_assembly(const Target& target) {
  Api api =
      build_assembly_api(target.members, parse_profile(target.assembly_profile), target.selection);
  if (!target.declarations.empty()) {
    api.native =
        std::make_shared<Api>(build_api(target.declarations, parse_profile(target.profile)));
  }
  return api;
}

static void to_json(nlohmann::json& array, const GivenFile& file) {
  array = nlohmann::json::array({file.name, *file.bytes});
}

static void from_json(const nlohmann::json& array, GivenFile& file) {
  file = given_file(array.at(0), array.at(1));
}

Api Target::model() const {
  Api api = members.empty() ? model_of_library(*this) : model_of_assembly(*this);
  api.loading = loading;
  api.device = device;
  api.given_files = files;
  return api;
}

fs::path plugin_file(const Loading& loading, std::string_view name, const fs::path& library) {
  return loading.plugin_folder.empty() ? runtime_plugin(name, library)
                                       : loading.plugin_folder / own_library(name).filename();
}

std::string pack_target(const Target& target, const fs::path& folder) {
  return pack(kTargetVersion, relative_if_below(target.library, folder).string(), target.headers,
              target.profile, target.declarations, target.needs_thread_sanitizer,
              target.selection.only, target.selection.skip, target.device, target.schemas,
              target.loading, target.files, target.members, target.assembly_profile);
}

void save_target(const Target& target, const fs::path& path) {
  write_file(path, pack_target(target, fs::absolute(path).parent_path()));
}

Target load_target(const fs::path& path) {
  int version = kTargetVersion;
  Target target;
  try {
    unpack(read_file(path), version, target.library, target.headers, target.profile,
           target.declarations, target.needs_thread_sanitizer, target.selection.only,
           target.selection.skip, target.device, target.schemas, target.loading, target.files,
           target.members, target.assembly_profile);
  } catch (const nlohmann::json::exception&) {
    version = 0;
  }
  if (version != kTargetVersion) {
    throw InputError(
        "{}: not a target file of this bindsan; write one with 'bindsan scan --write-target'",
        path.string());
  }
  target.library = fs::absolute(path).parent_path() / target.library;
  return target;
}

}  // namespace bindsan
