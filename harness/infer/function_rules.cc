#include "harness/infer/function_rules.h"

#include "harness/infer/function_reader.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

bool is_callback(const CField& field) { return field.type.points_to(CKind::Function); }

bool reaches_outside(const Declaration& function) {
  const auto is_remote = [](const CField& f) {
    return has_word(f.name, "url,uri,host,hostname,address,endpoint,server,port,command");
  };
  return has_word(function.name, "network,server,connect,listen,socket,rpc,remote,download") ||
         Prose(function.comment).says("host:port,ip:port") ||
         std::ranges::any_of(function.signature.members, is_remote);
}

void read_deleter(FunctionReader& reader, const CField& field) {
  reader.set(field.name, {{"callback", "deleter"}});
  const Prose about = reader.comment.about(field.name);
  if (!about.says("fail,error")) return;
  if (about.says("is not called,is never called,not be called")) {
    reader.add(field.name, {{"on_error", "never"}}, Certainty::Stated);
  } else if (about.says("exactly once")) {
    reader.add(field.name, {{"on_error", "runs"}}, Certainty::Stated);
  }
}

void read_callback(FunctionReader& reader, const CField& field) {
  const std::vector<CField>& signature = field.type.pointee().members;
  const CType& returned = signature.back().type;
  if (&field == reader.deleter()) return read_deleter(reader, field);
  if (returned.kind == CKind::Pointer && reader.survey.handle_of(returned) == nullptr) {
    reader.set(field.name, {{"callback", "allocator"}});
    return read_received(reader, field.name, returned.pointee(), {}, /*is_item=*/true);
  }
  reader.set(field.name,
             {{"callback", "hook"},
              {"kept", reader.deleter() != nullptr ? reader.deleter()->name : "program"}});
  const Prose contract(field.source + ". " + reader.function.comment);
  for (const CField& member : signature) {
    if (reader.survey.handle_of(member.type) == nullptr) continue;
    const Prose about = contract.about(member.name == "return" ? "returns" : member.name);
    const std::string path = field.name + "." + member.name;
    if (about.says("borrowed,valid only,only valid,not own")) continue;
    if (about.says("owns,ownership,must release,must free")) {
      reader.add(path, {{"ownership", "owned"}}, Certainty::Stated);
    } else {
      reader.guess(path, {{"ownership", "unknown"}},
                   "who owns it is not known, so it is not released");
    }
  }
}

void read_param(FunctionReader& reader, size_t index) {
  const CField& field = reader.fields[index];
  if (reader.survey.handle_of(field.type) != nullptr) return read_handle_param(reader, field);
  if (is_callback(field)) return read_callback(reader, field);
  if (field.type.kind == CKind::Record) return read_struct(reader, field.type);
  if (field.type.kind == CKind::Pointer) return read_pointer(reader, index);
  if (field.type.kind == CKind::Int || field.type.kind == CKind::Bool)
    read_integer(reader, field.name, field);
}

void read_purpose(FunctionReader& reader) {
  const Survey::Handle* product = reader.survey.product_of(reader.function);
  // What is made in an arena has no content until it is computed.
  if (product != nullptr && product->is_arena) reader.set("", {{"uninitialised", true}});
  if (product == nullptr || !product->is_tensor) return;
  const std::string& name = reader.function.name;
  const bool takes_object = reader.find_param([&](const CField& f) {
    const Survey::Handle* handle = reader.survey.handle_of(f.type);
    return handle != nullptr && !handle->is_arena;
  }) != nullptr;
  if (takes_object) {
    if (has_word(name, "transpose,transposed,permute,permuted") && !has_word(name, "conv,copy,out"))
      reader.set("", {{"makes", "view"}});
  } else if (reader.shape() != nullptr) {
    reader.set("", {{"makes", "tensor"}});
  } else if (reader.fields.size() <= 2 && has_word(name, "undefined,uninitialized")) {
    reader.set("", {{"makes", "undefined"}});
  }
}

// For a function that the error channel does not cover.
void read_failure(FunctionReader& reader) {
  const CType& result = result_of(reader.function);
  if (reader.survey.reports_errors(reader.function)) return;
  const bool is_handle =
      result.kind == CKind::Pointer && reader.survey.handle_of(result) != nullptr;
  const bool is_verdict = result.kind == CKind::Bool &&
                          has_word(reader.function.name, "write,save,load,read,open,init");
  if (is_handle || is_verdict) reader.set("", {{"failure", 0}});
  const auto is_success = [](const CField& code) {
    return code.value == 0 && has_word(code.name, "ok,success");
  };
  if (reader.survey.errors.place == Survey::Errors::Place::Nowhere && result.kind == CKind::Int &&
      is_named_like_error(result) && std::ranges::any_of(result.members, is_success))
    reader.set("return", {{"as", "error"}});
}

void read_setup(FunctionReader& reader) {
  const auto version = std::ranges::find_if(
      reader.survey.macros, [](const Macro& macro) { return macro.name.ends_with("API_VERSION"); });
  for (const CField& field : reader.params()) {
    if (field.type.kind == CKind::Pointer) {
      reader.add(field.name, {{"fixed", "null"}}, Certainty::Stated);
      continue;
    }
    int64_t value = is_count(field) || has_word(field.name, "threads") ? 1 : 0;
    if (!field.type.members.empty()) value = std::max<int64_t>(field.type.members.front().value, 0);
    if (has_word(field.name, "version") && version != reader.survey.macros.end())
      value = version->value;
    reader.guess(field.name, {{"fixed", value}}, "it is only the plainest value");
  }
}

}  // namespace

const char* reason_to_skip(const Survey& survey, const Declaration& function) {
  const std::string& name = function.name;
  const std::vector<CField>& fields = function.signature.members;
  const bool is_needed = std::ranges::any_of(survey.handles, [&](const Survey::Handle& handle) {
    return (!handle.releases.empty() && handle.releases.front() == name) || handle.finish == name ||
           handle.copy == name || handle.read == name;
  });
  if (is_needed || name == survey.errors.release) return nullptr;
  if (reaches_outside(function)) return "may reach outside the process";
  const Survey::Handle* product = survey.product_of(function);
  if (has_word(name, kReleaseWords) && product == nullptr && !fields.front().type.is_integer())
    return "may release something, in a way that is not known";
  if (has_word(name,
               "exit,abort,quit,shutdown,terminate,cleanup,deinit,finalize,fork,spawn,exec,system,"
               "panic,assert,threads"))
    return "may act on the whole process";
  const Survey::Handle* subject = survey.handle_of(fields.front().type);
  if (subject != nullptr && subject->is_arena && arity(function) == 1 &&
      ends_with_word(name, "reset,clear"))
    return "may end the objects that live in its argument";
  const bool has_object = product != nullptr || std::ranges::any_of(fields, [&](const CField& f) {
                            return survey.handle_of(f.type) != nullptr;
                          });
  if (!has_object && has_word(name, "set,register") && std::ranges::any_of(fields, is_callback))
    return "may keep a callback for the whole process";
  if (handle_name_of(result_of(function)) == "FILE") return "gives a file that nothing would close";
  const Prose comment(function.comment);
  if (comment.says("lock") && comment.says("must be held,must hold"))
    return "needs a lock that the host does not hold";
  const bool takes_cxx = comment.says("std::function,std::vector,std::string") ||
                         (comment.says("c++") && comment.says("pointer"));
  return takes_cxx ? "needs an object that only C++ can make" : nullptr;
}

std::vector<InferredRule> infer_rules(const Survey& survey, const Declaration& function) {
  FunctionReader reader(survey, function);
  if (std::ranges::count(survey.setup, function.name) > 0) {
    read_setup(reader);
  } else if (const char* reason = reason_to_skip(survey, function)) {
    reader.set("", {{"skip", reason}});
  } else {
    for (size_t i = 0; i < arity(function); ++i) {
      if (!survey.is_error(reader.fields[i])) read_param(reader, i);
    }
    if (!survey.is_error(reader.fields.back())) {
      read_received(reader, "return", result_of(function),
                    length_of_received(reader.fields, arity(function)));
    }
    read_purpose(reader);
    read_failure(reader);
    read_index_bounds(reader);
  }
  return std::move(reader.rules);
}

}  // namespace bindsan
