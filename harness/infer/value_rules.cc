// Which integers, strings and structs a function takes, and which are likely to get through.
#include <fmt/format.h>

#include "harness/infer/function_reader.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;
using Integers = std::vector<int64_t>;

// The macros of one family, as a table of codes that is named for what they start with.
Reading as_codes(const std::vector<Macro>& macros) {
  std::string prefix = macros.front().name;
  std::vector<std::string> names;
  for (const Macro& macro : macros) {
    prefix.erase(std::ranges::mismatch(prefix, macro.name).in1, prefix.end());
    const std::string dtype = dtype_named(macro.name);
    names.push_back(dtype.empty() ? macro.name : dtype);
  }
  const size_t end = prefix.rfind('_');
  if (end == std::string::npos || end == 0) return {};
  return {{"codes", prefix.substr(0, end)}, {"values", names}};
}

// Raw memory is no valid string or object, so a tensor of those is not made from it.
void read_element_type(FunctionReader& reader, const std::string& path, const CType& type) {
  const Survey::Handle* product = reader.survey.product_of(reader.function);
  const auto holds_objects = [](const CField& code) {
    return ends_with_word(code.name, "string,resource,variant,object");
  };
  const bool takes_bytes =
      reader.find_param([](const CField& f) { return f.type.points_to(CKind::Void); }) != nullptr;
  if (((product == nullptr || !product->is_tensor) && !takes_bytes) ||
      std::ranges::none_of(type.members, holds_objects))
    return;
  std::vector<std::string> names;
  for (const CField& code : type.members) {
    if (std::string dtype = dtype_named(code.name); !dtype.empty())
      names.push_back(std::move(dtype));
  }
  if (names.size() > 1) reader.set(path, {{"values", names}});
}

bool is_index(const CField& field) {
  const bool is_coordinate = field.name.starts_with('i') &&
                             field.name.find_first_not_of("0123456789", 1) == std::string::npos;
  return field.type.kind == CKind::Int && field.type.members.empty() &&
         (is_coordinate || ends_with_word(field.name, "index,idx"));
}

bool is_item_size(const CField& field) {
  return field.name == "itemsize" ||
         (has_word(field.name, "element,elem,elt,item") && has_word(field.name, "size,bytes"));
}

void read_pointer_field(FunctionReader& reader, const std::string& path,
                        const std::vector<CField>& fields, size_t index) {
  const CType& type = fields[index].type;
  const Prose comment(fields[index].source);
  const bool is_handle = reader.survey.handle_of(type) != nullptr;
  const bool is_text = type.points_to(CKind::Char);
  const ArrayLength length = is_handle ? ArrayLength() : length_of_param(fields, index, comment);
  if (is_handle && reader.first_handle() != nullptr) reader.set(path, {{"kept", "program"}});
  if (comment.affirms(kMayBeNull)) {
    const bool is_explained =
        is_handle || is_text || (!length.text.empty() && !type.points_to(CKind::Void));
    reader.add(path, is_explained ? Reading{{"nullable", true}} : Reading{{"fixed", "null"}},
               Certainty::Stated);
    if (!is_explained) return;
  }
  if (!length.text.empty() && !length.in_elements && !is_text) reader.set(path, length.settings());
}

}  // namespace

void read_integer(FunctionReader& reader, const std::string& path, const CField& field) {
  constexpr int64_t kArenaBytes = int64_t{1} << 20;
  const std::string& name = field.name;
  const Survey::Handle* product = reader.survey.product_of(reader.function);
  if (!field.type.members.empty()) return read_element_type(reader, path, field.type);
  if (const std::vector<Macro> macros = reader.macros_for(field); !macros.empty()) {
    reader.add(path, as_codes(macros), Certainty::Stated);
  } else if (const int64_t room = room_for(reader.fields, field); room > 0) {
    reader.set(path, {{"min", 0}, {"max", room}});
  } else if (reader.is_runtime_dtype(field)) {
    reader.set(path, {{"codes", "dtype"}});
  } else if (const CField* dtype = reader.dtype_for(name);
             dtype != nullptr && is_item_size(field)) {
    reader.set(path, {{"fixed", fmt::format("itemsize({})", dtype->name)}});
  } else if (field.type.kind == CKind::Bool) {
    if (has_word(name, "no,skip,defer,lazy") && has_word(name, "alloc,allocate,allocation")) {
      reader.guess(path, {{"values", Integers{0}}},
                   "objects without memory could not be used, so it is never set");
    }
  } else if (has_word(name, "mem,memory,pool,arena") && has_word(name, "size,bytes") &&
             product != nullptr && product->is_arena) {
    reader.guess(path, {{"values", Integers{kArenaBytes}}},
                 "it must have room for all that is made in it");
  } else if (has_word(name, "threads,nthreads,tasks")) {
    reader.set(path, {{"min", 1}, {"max", 2}});
  } else if (counts_rows(field)) {
    // Learners split no fewer than a few dozen rows.
    reader.set(path, {{"role", "element_count"}, {"hints", Integers{2, 64, 64}}});
  } else if (is_count(field) && has_word(name, "element,elements") &&
             reader.dtype_for(name) != nullptr) {
    reader.set(path, {{"role", "element_count"}});
  } else if (counts_columns(field)) {
    reader.set(path, {{"hints", Integers{3}}});
  } else if (product != nullptr && product->is_tensor && reader.shape() != nullptr &&
             (name == "len" || has_word(name, "nbytes,bytes"))) {
    reader.set(path, {{"role", "byte_count"}});
  }
}

void read_string(FunctionReader& reader, const CField& field) {
  if (has_word(field.name, "path,file,fname,filename,filepath,location,dir,directory"))
    return reader.set(field.name, {{"as", "file"}});
  const Prose entry = reader.comment.entry_for(field.name);
  std::vector<std::string> hints = entry.words_after("can be ,one of ");
  // "Can be a string" starts no list of choices.
  if (entry.says("null,can be a ,can be an ,can be used,can be empty")) hints.clear();
  if (entry.says("json") || has_word(field.name, "json")) hints = {"{}"};
  if (hints.empty()) hints = quoted_words(reader.function.comment);
  if (!hints.empty()) reader.add(field.name, {{"hints", hints}}, Certainty::Stated);
}

void read_struct(FunctionReader& reader, const CType& record) {
  const bool has_handle = std::ranges::any_of(
      record.members, [&](const CField& f) { return reader.survey.handle_of(f.type) != nullptr; });
  for (size_t i = 0; i < record.members.size(); ++i) {
    const CField& field = record.members[i];
    const std::string path = record.names.front() + "." + field.name;
    const Prose comment(field.source);
    if (i == 0 && field.type.is_integer() &&
        (field.name == "size" || has_word(field.name, "cb,struct,sizeof"))) {
      reader.set(path, {{"fixed", "sizeof"}});
    } else if (has_handle && is_index(field)) {
      reader.guess(path, {{"values", Integers{0}}}, "its bound is not known, so it is always zero");
    } else if (field.type.kind == CKind::Int || field.type.kind == CKind::Bool) {
      read_integer(reader, path, field);
    }
    if (has_word(field.name, "version") && i == 0)
      reader.set("", {{"skip", "the version that its struct must state is not known"}});
    if (comment.says("added in version,since version")) reader.set(path, {{"later_version", true}});
    if (field.type.kind == CKind::Pointer) read_pointer_field(reader, path, record.members, i);
  }
}

// Where other functions can refuse and this one cannot, an index is for the caller to check.
void read_index_bounds(FunctionReader& reader) {
  const Survey& survey = reader.survey;
  const CField* handle = reader.first_handle();
  const CField* index = reader.find_param(is_index);
  const Declaration* bound = handle == nullptr || index == nullptr
                                 ? nullptr
                                 : find_query(survey, *handle, [&](const std::string& name) {
                                     return reader.comment.says_after(index->name, "< " + name);
                                   });
  if (bound != nullptr) {
    reader.add("",
               {{"requires", fmt::format("0 <= {0} && {0} < {1}({2})", index->name, bound->name,
                                         handle->name)}},
               Certainty::Stated);
    return;
  }
  const bool has_indexed_struct = reader.find_param([](const CField& f) {
    return f.type.kind == CKind::Record && std::ranges::any_of(f.type.members, is_index);
  }) != nullptr;
  const bool others_refuse =
      survey.can_abort || survey.errors.place != Survey::Errors::Place::Nowhere;
  if (!others_refuse || survey.reports_errors(reader.function)) return;
  if (handle != nullptr && index != nullptr) {
    reader.add("", {}, Certainty::Guessed).otherwise = {
        {{"skip", "the caller must keep '" + index->name + "' in range"}}};
  } else if (has_indexed_struct) {
    reader.add("", {}, Certainty::Guessed).otherwise = {
        {{"skip", "the caller must keep the index in range"}}};
  }
}

}  // namespace bindsan
