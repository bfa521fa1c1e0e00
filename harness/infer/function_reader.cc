#include "harness/infer/function_reader.h"

namespace bindsan {

using CKind = CType::Kind;

FunctionReader::FunctionReader(const Survey& all, const Declaration& declaration)
    : survey(all),
      function(declaration),
      fields(declaration.signature.members),
      comment(declaration.comment) {}

InferredRule& FunctionReader::add(const std::string& param, Reading settings, Certainty certainty) {
  return rules.emplace_back(InferredRule{.function = function.name,
                                         .param = param,
                                         .settings = std::move(settings),
                                         .certainty = certainty});
}

InferredRule& FunctionReader::guess(const std::string& param, Reading settings, std::string doubt) {
  InferredRule& rule = add(param, std::move(settings), Certainty::Guessed);
  rule.doubt = std::move(doubt);
  return rule;
}

const CField* FunctionReader::first_handle() const {
  return find_param([&](const CField& f) { return survey.handle_of(f.type) != nullptr; });
}

const CField* FunctionReader::shape() const {
  return find_param([&](const CField& f) {
    if (!f.type.points_to(CKind::Int)) return false;
    const bool follows_rank = &f != fields.data() && is_count(*(&f - 1)) &&
                              has_word((&f - 1)->name, "rank,ndim,ndims,dims");
    return has_word(f.name, "shape,sizes,dims") || (follows_rank && f.type.pointee().is_const);
  });
}

const CField* FunctionReader::deleter() const {
  return find_param([](const CField& f) {
    const auto is_deleter = [](const std::string& name) {
      return has_word(name, "deleter,destructor,deallocator,finalizer") ||
             has_word(name, kReleaseWords);
    };
    return f.type.points_to(CKind::Function) &&
           (is_deleter(f.name) || std::ranges::any_of(f.type.names, is_deleter));
  });
}

bool FunctionReader::is_runtime_dtype(const CField& field) const {
  const Survey::Handle* product = survey.product_of(function);
  return survey.has_runtime_dtypes && field.type.kind == CKind::Int && field.type.members.empty() &&
         product != nullptr && product->is_tensor && shape() != nullptr &&
         ends_with_word(field.name, "type,dtype,kind") && !has_word(field.name, "device,layout");
}

const CField* FunctionReader::dtype_for(const std::string& buffer) const {
  const auto is_dtype = [&](const CField& f) {
    const auto names_dtype = [](const auto& code) { return !dtype_named(code.name).empty(); };
    if (f.type.kind != CKind::Int) return false;
    if (!f.type.members.empty()) return std::ranges::all_of(f.type.members, names_dtype);
    const std::vector<Macro> macros = macros_for(f);
    return macros.empty() ? is_runtime_dtype(f) : std::ranges::all_of(macros, names_dtype);
  };
  const CField* own =
      find_param([&](const CField& f) { return is_dtype(f) && f.name.starts_with(buffer); });
  return own != nullptr ? own : find_param([&](const CField& f) {
    return is_dtype(f) && find_param([&](const CField& other) {
                            return other.type.points_to(CKind::Void) &&
                                   f.name.starts_with(other.name);
                          }) == nullptr;
  });
}

// A sentence that names two parameters may be about either, so the name must be its subject.
bool FunctionReader::may_be_null(const CField& field) const {
  return field.source.find("_opt_") != std::string::npos ||
         Prose(field.source).affirms(kMayBeNull) ||
         comment.entry_for(field.name).affirms(kMayBeNull) ||
         comment.says_after(field.name,
                            "may be null,can be null,may be nullptr,can be nullptr,is optional");
}

std::vector<Macro> FunctionReader::macros_for(const CField& field) const {
  std::vector<Macro> named;
  if (field.type.kind != CKind::Int || !field.type.members.empty() || is_count(field)) return named;
  const Prose entry = comment.entry_for(field.name);
  if (entry.says("at most,at least,up to,less than,maximum,default")) return named;
  std::ranges::copy_if(survey.macros, std::back_inserter(named), [&](const Macro& macro) {
    return macro.name.find('_') != std::string::npos && entry.names(macro.name);
  });
  return named;
}

bool is_annotated(const CField& field, std::string_view start) {
  return field.source.starts_with(start) ||
         field.source.find(" " + std::string(start)) != std::string::npos;
}

const Declaration* find_query(const Survey& survey, const CField& handle,
                              const std::function<bool(const std::string&)>& is_wanted) {
  const auto found = std::ranges::find_if(survey.functions, [&](const Declaration* query) {
    if (!is_wanted(query->name) || query->is_variadic) return false;
    const std::vector<const CField*> inputs = survey.inputs_of(*query);
    const CField& result = query->signature.members.back();
    const bool returns_it =
        inputs.size() == 1 && result.type.kind == CKind::Int && !survey.is_error(result);
    const bool writes_it = inputs.size() == 2 && inputs.back()->type.points_to(CKind::Int) &&
                           has_word(inputs.back()->name, "out") && !is_plural(inputs.back()->name);
    return (returns_it || writes_it) &&
           survey.handle_of(inputs.front()->type) == survey.handle_of(handle.type) &&
           reason_to_skip(survey, *query) == nullptr &&
           std::ranges::count(survey.setup, query->name) == 0;
  });
  return found == survey.functions.end() ? nullptr : *found;
}

}  // namespace bindsan
