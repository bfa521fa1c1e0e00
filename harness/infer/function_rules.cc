#include "harness/infer/function_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/api/model.h"
#include "harness/infer/lengths.h"

namespace bindsan {
namespace {

using CKind = CType::Kind;

constexpr std::string_view kMayBeNull =
    "may be null,can be null,or null,optional,nullable,may be 0";
constexpr std::string_view kIndependent =
    "any order,any time,may outlive,own reference,keeps what,afterwards,at once,retains,by itself";

class FunctionReader {
 public:
  FunctionReader(const Survey& survey, const Declaration& function)
      : survey_(survey),
        function_(function),
        fields_(function.signature.members),
        comment_(function.comment),
        file_comment_(survey.file_comments.at(function.file)) {}

  std::vector<InferredRule> read() {
    if (const char* reason = reason_to_skip()) {
      add("", {{"skip", reason}});
      return rules_;
    }
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (survey_.is_error(fields_[i])) continue;
      if (fields_[i].name == "return") {
        read_received("return", fields_[i].type, length_of_received(fields_, i));
      } else {
        read_param(i);
      }
    }
    read_purpose();
    return rules_;
  }

 private:
  InferredRule& add(const std::string& param, Reading settings, std::string doubt = "",
                    bool is_on_trial = false) {
    return rules_.emplace_back(
        InferredRule{.function = function_.name,
                     .param = param,
                     .settings = std::move(settings),
                     .certainty = doubt.empty() ? Certainty::Named : Certainty::Guessed,
                     .doubt = std::move(doubt),
                     .is_on_trial = is_on_trial});
  }

  template <typename Predicate>
  const CField* find_param(Predicate predicate) const {
    const auto found = std::find_if(fields_.begin(), fields_.end() - 1, predicate);
    return found == fields_.end() - 1 ? nullptr : &*found;
  }

  const CField* first_handle() const {
    return find_param([&](const CField& f) { return survey_.handle_of(f.type) != nullptr; });
  }

  const CField* shape() const {
    return find_param([](const CField& f) {
      return f.type.points_to(CKind::Int) && has_word(f.name, "shape,sizes,dims");
    });
  }

  const CField* deleter() const {
    return find_param([](const CField& f) {
      const auto is_deleter = [](const std::string& name) {
        return has_word(name, "deleter,destructor,deallocator,finalizer") ||
               has_word(name, kReleaseWords);
      };
      return f.type.points_to(CKind::Function) &&
             (is_deleter(f.name) || std::ranges::any_of(f.type.names, is_deleter));
    });
  }

  const char* reason_to_skip() const {
    const std::string& name = function_.name;
    const bool is_release = std::ranges::any_of(survey_.handles, [&](const Survey::Handle& handle) {
      return !handle.releases.empty() && handle.releases.front() == name;
    });
    if (is_release || name == survey_.errors.release) return nullptr;
    if (has_word(name, kReleaseWords) && survey_.product_of(function_) == nullptr &&
        !fields_.front().type.is_integer()) {
      return "may release something, in a way that is not known";
    }
    if (has_word(name,
                 "exit,abort,quit,shutdown,terminate,cleanup,deinit,finalize,fork,spawn,exec,"
                 "system,panic,assert,threads")) {
      return "may act on the whole process";
    }
    const auto is_remote = [](const CField& f) {
      return has_word(f.name, "url,uri,host,hostname,address,endpoint,server,port,command");
    };
    return find_param(is_remote) != nullptr ? "may reach outside the process" : nullptr;
  }

  void read_purpose() {
    const Survey::Handle* product = survey_.product_of(function_);
    if (product == nullptr || !product->is_tensor) return;
    const std::string& name = function_.name;
    if (first_handle() != nullptr) {
      if (has_word(name, "transpose,transposed,permute,permuted") &&
          !has_word(name, "conv,copy,out"))
        add("", {{"makes", "view"}});
    } else if (shape() != nullptr) {
      add("", {{"makes", "tensor"}});
    } else if (fields_.size() <= 2 && has_word(name, "undefined,uninitialized")) {
      add("", {{"makes", "undefined"}});
    }
  }

  bool may_be_null(const CField& field) const {
    return field.source.find("_opt_") != std::string::npos ||
           Prose(field.source).says(kMayBeNull) || comment_.about(field.name).says(kMayBeNull);
  }

  void read_param(size_t index) {
    const CField& field = fields_[index];
    const CType& type = field.type;
    if (type.kind == CKind::Record) read_struct(type);
    if (survey_.handle_of(type) != nullptr) return read_handle_param(field);
    if (type.kind != CKind::Pointer) return;
    if (type.points_to(CKind::Function)) return read_callback(field);

    const ArrayLength length = length_of_param(fields_, index);
    const bool has_callback =
        find_param([](const CField& f) { return f.type.points_to(CKind::Function); }) != nullptr;
    if (type.points_to(CKind::Void) && has_callback && length.text.empty() &&
        (has_word(field.name, "context,ctx,user,userdata,info,opaque,state,closure,cookie") ||
         shape() == nullptr)) {
      add(field.name, {{"fixed", "null"}});
      return;
    }
    if (is_output(field, length)) return read_output(index, length);
    if (may_be_null(field)) add(field.name, {{"nullable", true}});
    if (type.points_to(CKind::Char) && !length.is_stated &&
        !has_word(field.name, "buf,buffer,bytes,data")) {
      if (has_word(field.name, "path,file,filename,filepath,location,dir,directory"))
        add(field.name, {{"as", "file"}});
    } else if (!length.text.empty() ||
               (shape() != nullptr && has_word(field.name, "data,values,buffer,blob"))) {
      read_input_array(field, length);
    } else if (type.points_to(CKind::Record)) {
      read_struct(type.pointee());
    }
  }

  bool is_output(const CField& field, const ArrayLength& length) const {
    if (field.source.find("_Out") != std::string::npos) return true;
    const CType& pointee = field.type.pointee();
    if (pointee.is_const || field.source.find("_In") != std::string::npos) return false;
    if (has_word(field.name, "out,output,ret,result,results,dst,dest,destination")) return true;
    if (length.text.empty()) {
      return pointee.kind != CKind::Char && pointee.kind != CKind::Void &&
             pointee.kind != CKind::Record;
    }
    // Taking numbers that are only written for an input does no harm.
    const bool is_number = pointee.kind != CKind::Pointer;
    return comment_.about(field.name).says("writes,room for,receives,fills,filled") ||
           (is_number && survey_.product_of(function_) == nullptr &&
            has_word(function_.name, "get,read,error"));
  }

  void read_output(size_t index, const ArrayLength& length) {
    const CField& field = fields_[index];
    const CType& pointee = field.type.pointee();
    const bool is_handle = survey_.handle_of(pointee) != nullptr;
    const bool is_unnamed = field.name == fmt::format("arg{}", index);
    if (!length.text.empty()) {
      add(field.name, {{"pointer", "fill"}});
      add(field.name, length.settings());
    } else if (pointee.kind == CKind::Void || pointee.kind == CKind::Char) {
      return;
    } else if (is_unnamed ||
               (!is_handle && pointee.kind != CKind::Pointer && is_plural(field.name))) {
      add(field.name, {{"pointer", "fill"}, {"length", 64}},
          "its length is not stated, so it gets plenty of room")
          .otherwise = {{{"length", 65536}}};
    } else if (const ArrayLength inner = length_of_received(fields_, index);
               !is_handle && !inner.text.empty()) {
      add(field.name, {{"pointer", "out array"}});
      return read_received(field.name, pointee, inner);
    } else {
      const bool has_switch =
          find_param([](const CField& f) { return f.type.kind == CKind::Bool; }) != nullptr;
      const bool is_optional = has_switch || may_be_null(field) ||
                               comment_.about(field.name).says("only if,only when,unless");
      add(field.name, {{"pointer", "out"}});
      if (is_optional) add(field.name, {{"nullable", true}});
    }
    read_received(field.name, pointee, {}, /*is_item=*/!length.text.empty() || is_unnamed);
  }

  // A handle, string or array that the function gives to the host.
  void read_received(const std::string& param, const CType& type, const ArrayLength& length,
                     bool is_item = false) {
    if (survey_.handle_of(type) != nullptr) return read_received_handle(param, type);
    if (type.kind != CKind::Pointer) return;
    const bool is_array = !length.text.empty() && !type.points_to(CKind::Char);
    if (is_array) add(param, length.settings());
    const std::string release = survey_.string_release(comment_, type);
    const bool is_text = type.points_to(CKind::Char);
    if (release == "none" || (!is_text && release.empty() && type.pointee().is_const)) return;
    const bool is_known = !release.empty() && (is_text || comment_.names(release));
    add(param, {{is_item ? "release_items" : "release", is_known ? release : "unknown"}},
        is_known ? "" : "who frees it is not stated, so it is not freed, and no leak is reported");
  }

  void read_received_handle(const std::string& param, const CType& type) {
    const Survey::Handle* handle = survey_.handle_of(type);
    const std::string& name = function_.name;
    if ((type.kind == CKind::Pointer && type.pointee().is_const) ||
        comment_.says("do not free,not be freed,do not release,not be released,borrowed,owns the "
                      "result,still belongs")) {
      add(param, {{"as", "address"}},
          "it is borrowed for a time that is not known, so it is not used");
      return;
    }
    const CField* source = first_handle();
    const bool is_like_source = source != nullptr && find_param([&](const CField& f) {
                                                       return survey_.handle_of(f.type) == handle;
                                                     }) != nullptr;
    const bool is_stated =
        has_word(name, "new,create,copy,clone,make,open,load,ctor,alloc") ||
        comment_.says("must release,must free,caller owns,yours,new reference,free each") ||
        file_comment_.says("belongs to the caller,owned by the caller,caller owns");
    const bool is_usual = handle->is_tensor && (source == nullptr || is_like_source) &&
                          !has_word(name, "get,default,current");
    if (handle->releases.empty() || (!is_stated && !is_usual)) {
      add(param, {{"ownership", "unknown"}},
          "who owns it is not known, so it is neither used nor released",
          !handle->releases.empty());
    }
    if (source == nullptr) return;
    const bool is_tied =
        comment_.says("must outlive,must not outlive,valid while,valid as long,valid until");
    if (is_tied || (!is_like_source && !handle->is_tensor && !is_independent())) {
      add(param, {{"parent", source->name}},
          is_tied ? "" : "it may depend on what it was made from, so it is released first");
    }
  }

  bool is_independent() const {
    return comment_.says(kIndependent) || file_comment_.says(kIndependent);
  }

  void read_handle_param(const CField& field) {
    if (may_be_null(field)) add(field.name, {{"nullable", true}});
    if (field.source.find("_Frees_") != std::string::npos ||
        (comment_.says("takes ownership,take ownership,consumes,is consumed") &&
         (comment_.names(field.name) ? comment_.about(field.name).says("ownership,consume")
                                     : &field != first_handle()))) {
      add(field.name, {{"ownership", "consumed"}});
      return;
    }
    const Survey::Handle* holder = survey_.handle_of(first_handle()->type);
    if (&field != first_handle() && !holder->is_tensor && !is_independent() &&
        has_word(function_.name, "add,append,push,insert,put,set,register,attach,bind")) {
      add(field.name, {{"kept", "program"}},
          "the function may keep it without owning it, so it is released last");
    }
  }

  void read_input_array(const CField& field, const ArrayLength& length) {
    const bool is_untyped = field.type.points_to(CKind::Void);
    const CField* dtype = find_param([](const CField& f) {
      return f.type.kind == CKind::Int && !f.type.members.empty() &&
             std::ranges::none_of(
                 f.type.members, [](const CField& code) { return dtype_named(code.name).empty(); });
    });
    const bool is_data = is_untyped || (shape() != nullptr && field.type.points_to(CKind::Float));
    if (!length.text.empty()) {
      add(field.name,
          ArrayLength{.text = length.text, .in_bytes = length.in_bytes || is_untyped}.settings());
    } else if (find_param([](const CField& f) {
                 return has_word(f.name, "stride,strides,offset");
               }) == nullptr) {
      // Room for the widest dtype, if the real one is not known.
      add(field.name, {{"length", fmt::format("product({}){}", shape()->name,
                                              is_untyped && dtype == nullptr ? " * 16" : "")}});
    }
    if (is_untyped && dtype != nullptr) {
      add(field.name, {{"dtype", dtype->name}});
    } else if (is_data) {
      add(field.name, {{"role", "data"}});
    }

    if (&field == shape() || field.type.points_to(CKind::Pointer) ||
        has_word(field.name, "strides"))
      return;
    const Prose about = comment_.about(field.name);
    if (deleter() != nullptr && !about.says("copied")) {
      add(field.name, {{"kept", deleter()->name}});
      return;
    }
    const bool is_lent =
        about.says("outlive,stay valid,remain valid,keep,in place,not copied,without copying") ||
        has_word(function_.name, "blob,wrap,view,no,nocopy,borrow,borrowed,external");
    if (is_lent || (is_data && !field.type.pointee().is_const && !comment_.says("copy,copie"))) {
      add(field.name, {{"kept", "program"}},
          is_lent ? "" : "the function may keep it, so it stays valid");
    }
  }

  void read_callback(const CField& field) {
    const std::vector<CField>& signature = field.type.pointee().members;
    const CType& returned = signature.back().type;
    if (&field == deleter()) {
      add(field.name, {{"callback", "deleter"}});
      if (comment_.says(
              "deleter is not called,fails it is not called,is not called if,is not called on")) {
        add(field.name, {{"on_error", "never"}});
      } else if (comment_.about(field.name).says("fails,failure") &&
                 comment_.about(field.name).says("exactly once")) {
        add(field.name, {{"on_error", "runs"}});
      }
      return;
    }
    if (returned.kind == CKind::Pointer && survey_.handle_of(returned) == nullptr) {
      add(field.name, {{"callback", "allocator"}});
      return read_received(field.name, returned.pointee(), {}, /*is_item=*/true);
    }
    add(field.name,
        {{"callback", "hook"}, {"kept", deleter() != nullptr ? deleter()->name : "program"}});
    const Prose contract(field.source + ". " + function_.comment);
    for (const CField& member : signature) {
      if (survey_.handle_of(member.type) == nullptr) continue;
      const Prose about =
          member.name == "return" ? contract.about("returns") : contract.about(member.name);
      const std::string path = field.name + "." + member.name;
      if (about.says("borrowed,valid only,only valid,not own")) continue;
      if (about.says("owns,ownership,must release,must free")) {
        add(path, {{"ownership", "owned"}});
      } else {
        add(path, {{"ownership", "unknown"}}, "who owns it is not known, so it is not released");
      }
    }
  }

  void read_struct(const CType& record) {
    for (size_t i = 0; i < record.members.size(); ++i) {
      const CField& field = record.members[i];
      const std::string path = record.names.front() + "." + field.name;
      const Prose comment(field.source);
      if (i == 0 && field.type.is_integer() && has_word(field.name, "size,cb"))
        add(path, {{"fixed", "sizeof"}});
      if (has_word(field.name, "version") && i == 0)
        add("", {{"skip", "the version that its struct must state is not known"}});
      if (comment.says("added in version,since version")) add(path, {{"later_version", true}});
      if (field.type.kind != CKind::Pointer) continue;
      if (comment.says(kMayBeNull)) add(path, {{"nullable", true}});
      const ArrayLength length = length_of_param(record.members, i);
      if (!length.text.empty() && !field.type.points_to(CKind::Char)) add(path, length.settings());
    }
  }

  const Survey& survey_;
  const Declaration& function_;
  const std::vector<CField>& fields_;
  Prose comment_;
  const Prose& file_comment_;
  std::vector<InferredRule> rules_;
};

}  // namespace

std::vector<InferredRule> infer_rules(const Survey& survey, const Declaration& function) {
  return FunctionReader(survey, function).read();
}

std::string dtype_named(const std::string& enumerator) {
  constexpr auto kOtherNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"float32", "f32,fp32,float"},
                                                                    {"float64", "f64,fp64,double"},
                                                                    {"float16", "f16,fp16,half"},
                                                                    {"bfloat16", "bf16"},
                                                                    {"int64", "i64,long"},
                                                                    {"int32", "i32,int"},
                                                                    {"int16", "i16,short"},
                                                                    {"int8", "i8"},
                                                                    {"uint8", "u8,byte"},
                                                                    {"uint16", "u16"},
                                                                    {"uint32", "u32"},
                                                                    {"uint64", "u64"}});
  std::string word = words_of(enumerator).back();
  // "ComplexFloat" and "UInt8" end in the name of another type.
  if (has_word(enumerator, "complex,q") && !word.starts_with("complex")) return "";
  if (has_word(enumerator, "u") && word.starts_with("int")) return "u" + word;
  if (has_word(enumerator, "b") && word == "float16") return "bfloat16";
  if (find_dtype(word) != nullptr) return word;
  const auto* const found = std::ranges::find_if(
      kOtherNames, [&](const auto& names) { return has_word(word, names.second); });
  return found == kOtherNames.end() ? "" : std::string(found->first);
}

}  // namespace bindsan
